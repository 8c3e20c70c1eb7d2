use ash::vk;

use crate::{Recorder, Result};

/// A number of bodies that only the device knows, and that can size a dispatch or a draw.
///
/// The two methods for arguments may record passes. They return a buffer and an offset in bytes, for an indirect command that is
/// recorded next, after a [`Recorder::barrier`].
///
/// # Safety
/// The buffer is an indirect buffer of the recorder's device, and lasts until the recorder's tick has finished. At
/// the offset it holds a command that is within the device's limits, for at most [`most`](Self::most) bodies.
pub unsafe trait Population: std::fmt::Debug + Send + Sync {
    /// The most bodies that there can be.
    fn most(&self) -> u32;

    /// The device addresses of the number alive and of their places, in order, all 32-bit. Both last as the buffer of
    /// the commands does. A guard uses them to name the body of a fault.
    fn count_and_places(&self) -> Option<[u64; 2]> {
        None
    }

    /// Records the births and deaths that the next pass must see, for one that reads those addresses by itself. It fails
    /// if the recorder is of another device.
    fn record_changes(&self, recorder: &Recorder) -> Result<()> {
        self.dispatch_arguments(recorder, self.most().max(1)).map(drop)
    }

    /// A `VkDispatchIndirectCommand` with enough groups of `group_size` along x for one invocation a body.
    fn dispatch_arguments(&self, recorder: &Recorder, group_size: u32) -> Result<(vk::Buffer, u64)>;

    /// A `VkDrawIndirectCommand` of one instance, with `vertices_each` vertices for each body.
    fn draw_arguments(&self, recorder: &Recorder, vertices_each: u32) -> Result<(vk::Buffer, u64)>;
}
