//! The pool's own buffers and pipelines. Every method takes a recorder of the pool's device.

use bytemuck::{Pod, Zeroable};
use field_core::{ComputePipeline, Recorder, Result, Work};
use field_memory::{Buffer, Memory};

use crate::layout::Layout;
use crate::shapes::Shapes;

/// As much as one `vkCmdUpdateBuffer` can write.
pub(crate) const SCRATCH_WORDS: usize = 16_384;
const REQUEST_GROUP_SIZE: u32 = 128;

/// The push block of `request.comp`.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
struct RequestPush {
    scratch: u64,
    target: u64,
    action: u32,
    count: u32,
    first_birth: u32,
    first_word: u32,
    element_words: u32,
    padding: u32,
}

const KILL: u32 = 0;
const SPAWN: u32 = 1;
const REFUSE: u32 = 2;
const WRITE: u32 = 3;

#[derive(Debug)]
pub(crate) struct PoolPasses {
    pub(crate) layout: Layout,
    pub(crate) buffer: Buffer<u32>,
    pub(crate) scratch: Buffer<u32>,
    settle: ComputePipeline,
    order: ComputePipeline,
    arguments: ComputePipeline,
    request: ComputePipeline,
}

impl PoolPasses {
    pub(crate) fn new(memory: &Memory, name: &str, layout: Layout) -> Result<Self> {
        let buffer = memory.buffer(name).private().zero_init::<u32>(layout.words())?;
        buffer.write(0, &[layout.capacity])?;
        let address = field_core::address_constants(buffer.address(), 0);
        // SAFETY: these are our own shaders, which need only buffer addresses and push at most 64 bytes.
        let pipeline = |spirv: &[u8]| unsafe { ComputePipeline::new(memory.device(), spirv, &address) };
        Ok(Self {
            layout,
            buffer,
            scratch: memory.buffer(format!("{name} requests")).private().zero_init(SCRATCH_WORDS)?,
            settle: pipeline(include_bytes!("../generated/settle.comp.spv"))?,
            order: pipeline(include_bytes!("../generated/order.comp.spv"))?,
            arguments: pipeline(include_bytes!("../generated/arguments.comp.spv"))?,
            request: pipeline(include_bytes!("../generated/request.comp.spv"))?,
        })
    }

    /// Zeroes all but the capacity, which is the first word.
    pub(crate) fn empty(&self, recorder: &Recorder) {
        recorder.barrier(Work::Transfer);
        let (raw, buffer) = (recorder.device().raw(), &self.buffer);
        // SAFETY: the recorder is recording, and the range is within the buffer.
        unsafe { raw.cmd_fill_buffer(recorder.commands(), buffer.raw(), 4, buffer.bytes() - 4, 0) };
    }

    /// Makes the births and deaths so far take effect.
    pub(crate) fn settle(&self, recorder: &Recorder, shapes: &Shapes) {
        let (push, groups) = (bytemuck::bytes_of(&shapes.table), [self.layout.blocks(), 1, 1]);
        // SAFETY: there is one group for each block of the buffer, and the capacity keeps that within 65,535.
        unsafe {
            self.settle.dispatch(recorder, push, groups);
            self.order.dispatch(recorder, push, groups);
        }
    }

    pub(crate) fn write_arguments(&self, recorder: &Recorder, shapes: &Shapes) {
        // SAFETY: one group writes the header's 16 commands.
        unsafe { self.arguments.dispatch(recorder, bytemuck::bytes_of(&shapes.table), [1; 3]) };
    }

    /// `ids` holds two words for each body.
    pub(crate) fn kill(&self, recorder: &Recorder, ids: &[u32]) {
        for ids in ids.chunks(SCRATCH_WORDS) {
            self.fill_scratch(recorder, ids);
            let push = RequestPush { action: KILL, count: ids.len() as u32 / 2, ..Default::default() };
            // SAFETY: the ids are in the scratch buffer, and the shader checks each one's place.
            unsafe { self.request(recorder, push, push.count) };
        }
    }

    /// Leaves the ids in the scratch buffer, which must have room for `count`.
    pub(crate) fn spawn(&self, recorder: &Recorder, first_birth: u32, count: u32) {
        assert!(2 * count as usize <= SCRATCH_WORDS);
        // SAFETY: the scratch buffer has room, and the shader checks each birth's number.
        unsafe {
            self.request(
                recorder,
                RequestPush { action: SPAWN, count, first_birth, ..Default::default() },
                count,
            )
        };
    }

    pub(crate) fn refuse(&self, recorder: &Recorder, count: u32) {
        // SAFETY: it touches only the header.
        unsafe { self.request(recorder, RequestPush { action: REFUSE, count, ..Default::default() }, 1) };
    }

    /// Copies elements to the places that the births from `first_birth` on get.
    ///
    /// # Safety
    /// `target` is the address of a live buffer of this device, with `element_words` words for every place.
    pub(crate) unsafe fn write(
        &self,
        recorder: &Recorder,
        target: u64,
        element_words: u32,
        first_birth: u32,
        words: &[u32],
    ) {
        for (start, words) in (0_u64..).step_by(SCRATCH_WORDS).zip(words.chunks(SCRATCH_WORDS)) {
            self.fill_scratch(recorder, words);
            let push = RequestPush {
                target,
                action: WRITE,
                count: words.len() as u32,
                first_birth: first_birth + (start / u64::from(element_words)) as u32,
                first_word: (start % u64::from(element_words)) as u32,
                element_words,
                ..Default::default()
            };
            // SAFETY: the words are in the scratch buffer, and the caller vouches for the target.
            unsafe { self.request(recorder, push, push.count) };
        }
    }

    /// The words travel in the command buffer, so requests need no staging memory.
    fn fill_scratch(&self, recorder: &Recorder, words: &[u32]) {
        assert!((1..=SCRATCH_WORDS).contains(&words.len()));
        recorder.barrier(Work::Transfer);
        let (raw, bytes) = (recorder.device().raw(), bytemuck::cast_slice(words));
        // SAFETY: the recorder is recording, and the words fit both the buffer and the command.
        unsafe { raw.cmd_update_buffer(recorder.commands(), self.scratch.raw(), 0, bytes) };
    }

    /// # Safety
    /// With this push block, `request.comp` stays within its buffers.
    unsafe fn request(&self, recorder: &Recorder, push: RequestPush, invocations: u32) {
        let push = RequestPush { scratch: self.scratch.address(), ..push };
        let groups = [invocations.div_ceil(REQUEST_GROUP_SIZE), 1, 1];
        // SAFETY: the caller's promise.
        unsafe { self.request.dispatch(recorder, bytemuck::bytes_of(&push), groups) };
    }
}
