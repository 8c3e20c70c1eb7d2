//! Clears and staged writes that wait for a command buffer.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use field_core::{Recorder, Work};

use crate::block::Block;
use crate::image::ImageTransfer;
use crate::staging::Staging;

pub(crate) struct Transfer {
    pub(crate) target: Arc<Block>,
    pub(crate) range: Range<u64>,
    /// `None` clears the whole target.
    pub(crate) source: Option<Staging>,
}

#[derive(Default)]
pub(crate) struct Transfers {
    buffers: Vec<Transfer>,
    pub(crate) images: Vec<ImageTransfer>,
}

impl Transfers {
    pub(crate) fn is_empty(&self) -> bool {
        self.buffers.is_empty() && self.images.is_empty()
    }

    pub(crate) fn push(&mut self, transfer: Transfer) {
        self.buffers.push(transfer);
    }

    /// Whether anything that waits for `target` would outlast a write of `range`.
    pub(crate) fn reach_beyond(&self, target: &Arc<Block>, range: &Range<u64>) -> bool {
        self.buffers.iter().any(|old| Arc::ptr_eq(&old.target, target) && !covers(range, &old.range))
    }

    /// Forgets what a write of `range` makes pointless, so that writes without frames do not pile up.
    pub(crate) fn forget_within(&mut self, target: &Arc<Block>, range: &Range<u64>) {
        self.buffers.retain(|old| !(Arc::ptr_eq(&old.target, target) && covers(range, &old.range)));
    }

    pub(crate) fn record(&mut self, recorder: &Recorder) {
        let (device, commands) = (recorder.device().raw(), recorder.commands());
        let mut unordered = 0;
        for (index, Transfer { target, range, source }) in self.buffers.iter().enumerate() {
            let overlaps = |old: &Transfer| {
                Arc::ptr_eq(&old.target, target) && old.range.start < range.end && range.start < old.range.end
            };
            if index == 0 || index - unordered == 64 || self.buffers[unordered..index].iter().any(overlaps) {
                recorder.barrier(Work::Transfer);
                unordered = index;
            }
            // SAFETY: the recorder is recording, the range was checked against the target, and both blocks
            // outlive the tick because they are destroyed through the device's queue.
            unsafe {
                match source {
                    Some(staging) => {
                        let region =
                            vk::BufferCopy::default().dst_offset(range.start).size(range.end - range.start);
                        device.cmd_copy_buffer(commands, staging.block().raw, target.raw, &[region]);
                    }
                    None => device.cmd_fill_buffer(commands, target.raw, 0, range.end.next_multiple_of(4), 0),
                }
            }
        }
        for staging in self.buffers.iter_mut().filter_map(|transfer| transfer.source.as_mut()) {
            staging.last_tick = recorder.tick();
        }
        self.buffers.clear();
        self.images.drain(..).for_each(|transfer| transfer.record(recorder));
    }
}

fn covers(outer: &Range<u64>, inner: &Range<u64>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
