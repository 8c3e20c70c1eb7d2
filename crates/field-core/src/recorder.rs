use std::cell::Cell;

use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};

use crate::{Device, Result};

/// The kind of work that follows a barrier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Work {
    /// Dispatches.
    Compute,
    /// Dispatches that read their size from a buffer.
    IndirectCompute,
    /// Dispatches that read a buffer as a uniform block, and perhaps their size too.
    UniformCompute,
    /// Copies, fills and updates.
    Transfer,
    /// Anything, draws included.
    Any,
}

impl Work {
    fn stages(self) -> Stage {
        match self {
            Self::Compute => Stage::COMPUTE_SHADER,
            Self::IndirectCompute | Self::UniformCompute => Stage::COMPUTE_SHADER | Stage::DRAW_INDIRECT,
            Self::Transfer => Stage::TRANSFER,
            Self::Any => Stage::ALL_COMMANDS,
        }
    }

    fn writes(self) -> Access {
        match self {
            Self::Compute | Self::IndirectCompute | Self::UniformCompute => Access::SHADER_WRITE,
            Self::Transfer => Access::TRANSFER_WRITE,
            Self::Any => Access::MEMORY_WRITE,
        }
    }

    fn reads(self) -> Access {
        match self {
            Self::Compute => Access::SHADER_READ,
            Self::IndirectCompute => Access::SHADER_READ | Access::INDIRECT_COMMAND_READ,
            Self::UniformCompute => Self::IndirectCompute.reads() | Access::UNIFORM_READ,
            Self::Transfer => Access::TRANSFER_READ,
            Self::Any => Access::MEMORY_READ,
        }
    }
}

/// A command buffer being recorded, with its tick and the step that its commands belong to.
///
/// Made by [`Device::record`]. Fieldstate's own passes change the bound compute pipeline and its push constants.
#[derive(Debug)]
#[must_use = "call `end` when the recording is done"]
pub struct Recorder {
    device: Device,
    commands: vk::CommandBuffer,
    tick: u64,
    step: u64,
    last: Cell<Work>,
    is_aside: Cell<bool>,
    /// The compute pipeline of the last pass, until a barrier announces another.
    pipeline: Cell<vk::Pipeline>,
}

impl Recorder {
    pub(crate) fn new(device: Device, commands: vk::CommandBuffer, tick: u64) -> Self {
        Self {
            device,
            commands,
            tick,
            step: 0,
            last: Cell::new(Work::Any),
            is_aside: Cell::new(false),
            pipeline: Cell::default(),
        }
    }

    /// The device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The command buffer.
    pub fn commands(&self) -> vk::CommandBuffer {
        self.commands
    }

    /// The submission that this recording is part of.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The simulation step with which reads and snapshots are tagged.
    pub fn step(&self) -> u64 {
        self.step
    }

    /// Sets the step, which is 0 in a new recorder.
    pub fn set_step(&mut self, step: u64) {
        self.step = step;
    }

    /// Records a global barrier, after which `next` sees all that came before. Call it before each pass.
    ///
    /// Each barrier waits for the kind of work that the one before it announced, so they form one chain.
    pub fn barrier(&self, next: Work) {
        self.forget_pipeline();
        if !(self.is_aside.take() && next == Work::Compute) {
            self.unconditional_barrier(next);
        }
    }

    pub(crate) fn unconditional_barrier(&self, next: Work) {
        self.is_aside.set(false);
        self.barrier_from(self.last.replace(next), next.stages(), next.reads() | next.writes());
    }

    /// Lets the dispatch just recorded run beside the next one: that one's barrier is left out.
    pub(crate) fn set_aside(&self) {
        self.is_aside.set(true);
    }

    /// Makes the next pass wait for a dispatch that was set aside, whose results it needs after all.
    #[doc(hidden)]
    pub fn await_aside(&self) {
        self.is_aside.set(false);
    }

    /// Notes the compute pipeline that the pass just recorded has left bound. A device runs the next pass of the same
    /// pipeline sooner if it is not bound again.
    #[doc(hidden)]
    pub fn note_pipeline(&self, pipeline: vk::Pipeline) {
        self.pipeline.set(pipeline);
    }

    /// Whether no other pass has come since one of this pipeline. Ask before the barrier.
    #[doc(hidden)]
    pub fn keeps_pipeline(&self, pipeline: vk::Pipeline) -> bool {
        self.pipeline.get() == pipeline
    }

    /// For commands that may bind a pipeline without a barrier.
    #[doc(hidden)]
    pub fn forget_pipeline(&self) {
        self.pipeline.take();
    }

    /// Records the last barrier, which shows everything to the host and to later commands.
    pub fn end(self) {
        let access = Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ | Access::HOST_WRITE;
        self.barrier_from(Work::Any, Stage::ALL_COMMANDS | Stage::HOST, access);
    }

    fn barrier_from(&self, last: Work, stages: Stage, access: Access) {
        let barrier = vk::MemoryBarrier::default().src_access_mask(last.writes()).dst_access_mask(access);
        let flags = vk::DependencyFlags::empty();
        // SAFETY: `Device::record` requires that the command buffer is recording, outside a render pass.
        unsafe {
            self.device.raw().cmd_pipeline_barrier(
                self.commands,
                last.stages(),
                stages,
                flags,
                &[barrier],
                &[],
                &[],
            );
        }
    }
}

/// Something that can submit: what a blocking read needs. `Gpu` is one, and your own renderer can be.
pub trait Submit {
    /// Calls `record` with a new recorder, submits that after all earlier work, waits, and tells the device
    /// that the tick has finished.
    fn submit_and_wait(&mut self, record: &mut dyn FnMut(&Recorder) -> Result<()>) -> Result<()>;
}
