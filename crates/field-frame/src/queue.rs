//! The one queue, and the timeline semaphore that counts its submissions.

use std::sync::Arc;
use std::time::Duration;

use ash::vk;
use field_core::{Device, Error, Result};
use parking_lot::Mutex;

/// How long dropping waits for a device that has already been given up.
const LAST_WAIT: Duration = Duration::from_secs(5);
/// A wait is made in this many slices. The driver's clock runs on while the process is stopped or the machine
/// sleeps, and this way such a pause uses up one slice, however long it is.
const SLICES: u32 = 256;
/// Drivers round a shorter wait up.
const SHORTEST_SLICE: Duration = Duration::from_millis(1);

pub(crate) struct Queue {
    /// Locked for each use, since a window shares it.
    pub(crate) raw: Arc<Mutex<vk::Queue>>,
    pub(crate) family: u32,
    pub(crate) properties: vk::QueueFamilyProperties,
    pub(crate) submitted: u64,
    timeline: vk::Semaphore,
    timeout: Duration,
    pub(crate) device: Device,
}

/// Binary semaphores that tie a submission to a swapchain; either may be null.
#[derive(Clone, Copy, Default)]
pub(crate) struct Semaphores {
    pub(crate) wait: vk::Semaphore,
    pub(crate) signal: vk::Semaphore,
}

impl Queue {
    pub(crate) fn new(
        device: &Device,
        (family, properties): (u32, vk::QueueFamilyProperties),
        timeline: vk::Semaphore,
        timeout: Duration,
    ) -> Self {
        // SAFETY: the device was made with one queue of this family.
        let raw = Arc::new(Mutex::new(unsafe { device.raw().get_device_queue(family, 0) }));
        Self { raw, family, properties, submitted: 0, timeline, timeout, device: device.clone() }
    }

    /// Ends and submits the next tick's commands. A failure ends the device: what they promised will never arrive.
    ///
    /// # Safety
    /// `commands` is recording, and the semaphores are null or fit for these uses.
    pub(crate) unsafe fn submit(
        &mut self,
        commands: vk::CommandBuffer,
        semaphores: Semaphores,
    ) -> Result<()> {
        let tick = self.submitted + 1;
        let (waits, signals) = ([semaphores.wait], [self.timeline, semaphores.signal]);
        let waits = &waits[..usize::from(semaphores.wait != vk::Semaphore::null())];
        let signals = &signals[..1 + usize::from(semaphores.signal != vk::Semaphore::null())];
        let (values, buffers) = ([tick, 0], [commands]);
        let mut timeline =
            vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&values[..signals.len()]);
        let info = vk::SubmitInfo::default()
            .wait_semaphores(waits)
            .wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS][..waits.len()])
            .command_buffers(&buffers)
            .signal_semaphores(signals)
            .push_next(&mut timeline);
        let raw = self.device.raw();
        // SAFETY: the caller's promises; the queue is locked.
        let submitted = unsafe {
            raw.end_command_buffer(commands)
                .map_err(Error::vulkan("vkEndCommandBuffer"))
                .and_then(|()| self.device.check())
                .and_then(|()| {
                    raw.queue_submit(*self.raw.lock(), &[info], vk::Fence::null())
                        .map_err(Error::vulkan("vkQueueSubmit"))
                })
        };
        submitted.inspect_err(|error| self.device.fail(error))?;
        self.submitted = tick;
        Ok(())
    }

    pub(crate) fn wait(&self, tick: u64) -> Result<()> {
        if self.device.poll()? < tick {
            self.wait_for(tick, self.timeout).inspect_err(|error| self.device.fail(error))?;
            self.device.poll()?;
        }
        Ok(())
    }

    /// Running out of patience does not end the device.
    pub(crate) fn wait_at_most(&self, tick: u64, patience: Duration) -> Result<bool> {
        if self.device.finished_tick() >= tick {
            return self.device.check().map(|()| true);
        }
        match self.wait_for(tick, patience) {
            Ok(()) | Err(Error::Timeout) => Ok(self.device.poll()? >= tick),
            Err(error) => Err(error).inspect_err(|error| self.device.fail(error)),
        }
    }

    fn wait_for(&self, tick: u64, timeout: Duration) -> Result<()> {
        let (semaphores, values) = ([self.timeline], [tick]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        let (slice, mut left) = ((timeout / SLICES).max(SHORTEST_SLICE), timeout);
        loop {
            let nanoseconds = slice.min(left).as_nanos().try_into().unwrap_or(u64::MAX);
            left = left.saturating_sub(slice);
            // SAFETY: the semaphore is alive.
            match unsafe { self.device.raw().wait_semaphores(&info, nanoseconds) } {
                Err(vk::Result::TIMEOUT) if !left.is_zero() => {}
                outcome => return outcome.map_err(Error::vulkan("vkWaitSemaphores")),
            }
        }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let at_rest = self.wait(self.submitted).is_ok()
            || matches!(self.wait_for(self.submitted, LAST_WAIT), Ok(()) | Err(Error::DeviceLost));
        if at_rest {
            // SAFETY: all submitted work has ended, so this returns at once; it lets presentation end too.
            unsafe {
                let _ = self.device.raw().queue_wait_idle(*self.raw.lock());
                self.device.finish(self.submitted);
            }
            if self.device.if_idle(|| ()).is_none() {
                // A frame was leaked or refused, so its reads must fail and not arrive unwritten.
                self.device.fail(&Error::DeviceLost);
                // SAFETY: that frame will never run.
                unsafe { self.device.finish(u64::MAX) };
            }
        } else {
            // The device may still be running, so what it uses is leaked rather than freed under it.
            std::mem::forget(self.device.clone());
        }
    }
}
