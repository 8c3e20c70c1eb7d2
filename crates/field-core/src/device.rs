use std::fmt;
use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;

use crate::properties::{Properties, read_properties};
use crate::timeline::{Failure, Timeline};
use crate::{Error, Recorder, Result};

type Destructor = Box<dyn FnOnce(&ash::Device) + Send>;

/// Whoever owns the Vulkan device. A [`Device`] keeps its owner alive, and drops it last.
pub trait Owner: Send + Sync {
    /// The last tick that has finished, found without waiting.
    ///
    /// With the default, `None`, results arrive only when [`Device::finish`] is called.
    fn finished_tick(&self) -> Result<Option<u64>> {
        Ok(None)
    }
}

/// A Vulkan device that someone else made, with the ticks of its submissions. Clones share everything.
#[derive(Clone)]
pub struct Device(Arc<DeviceInner>);

struct DeviceInner {
    instance: ash::Instance,
    physical: vk::PhysicalDevice,
    raw: ash::Device,
    properties: Properties,
    features: Vec<String>,
    timeline: Mutex<Timeline<Destructor>>,
    owner: Option<Box<dyn Owner>>,
}

impl Device {
    /// Borrows a device. `features` holds the Vulkan names of the features that you enabled on it, such as
    /// `"shaderInt64"`; `"bufferDeviceAddress"` is required.
    ///
    /// # Safety
    /// - The handles belong together, the instance asked for Vulkan 1.2 or later, and `features` is true.
    /// - They outlive this value, its clones and everything made from them; `owner` can see to that.
    /// - All submitted work has finished when the last of those is dropped.
    /// - `owner` reports only ticks that have finished.
    pub unsafe fn from_raw(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        raw: &ash::Device,
        features: &[&str],
        owner: Option<Box<dyn Owner>>,
    ) -> Result<Self> {
        // SAFETY: the caller promises that the physical device is this instance's.
        let properties = unsafe { read_properties(instance, physical) }?;
        let device = Self(Arc::new(DeviceInner {
            instance: instance.clone(),
            physical,
            raw: raw.clone(),
            properties,
            features: features.iter().map(|&name| name.to_owned()).collect(),
            timeline: Mutex::new(Timeline::new()),
            owner,
        }));
        device.require_feature("bufferDeviceAddress", "Fieldstate")?;
        Ok(device)
    }

    /// The ash device.
    pub fn raw(&self) -> &ash::Device {
        &self.0.raw
    }

    /// The ash instance.
    pub fn instance(&self) -> &ash::Instance {
        &self.0.instance
    }

    /// The physical device.
    pub fn physical(&self) -> vk::PhysicalDevice {
        self.0.physical
    }

    /// The device's name and limits.
    pub fn properties(&self) -> &Properties {
        &self.0.properties
    }

    /// Whether the feature with this Vulkan name is enabled.
    pub fn has_feature(&self, feature: &str) -> bool {
        self.0.features.iter().any(|name| name == feature)
    }

    /// Fails, naming `user` and the feature, unless the feature with this Vulkan name is enabled.
    #[doc(hidden)]
    pub fn require_feature(&self, feature: &str, user: &str) -> Result<()> {
        if self.has_feature(feature) {
            return Ok(());
        }
        let device = &self.properties().name;
        Err(Error::Unsupported(format!(
            "{user} needs the Vulkan feature {feature}, which is not enabled on {device}; \
             enable it, update the driver or choose another device"
        )))
    }

    /// Fails, naming `user` and what is missing, unless `stage` has these subgroup operations.
    #[doc(hidden)]
    pub fn require_subgroups(
        &self,
        operations: vk::SubgroupFeatureFlags,
        stage: vk::ShaderStageFlags,
        user: &str,
    ) -> Result<()> {
        let Properties { name, subgroup_stages, subgroup_operations, .. } = self.properties();
        let missing =
            if subgroup_stages.contains(stage) { operations & !*subgroup_operations } else { operations };
        if missing.is_empty() {
            return Ok(());
        }
        Err(Error::Unsupported(format!(
            "{user} needs the subgroup operations {missing:?} in the {stage:?} stage, which {name} lacks; \
             update the driver or choose another device"
        )))
    }

    /// Starts recording into `commands`, as part of submission number `tick`. Ticks count from 1.
    ///
    /// # Safety
    /// - `commands` is a primary command buffer of this device, for a compute queue. It stays in the recording
    ///   state until [`Recorder::end`], which is always called, and is outside a render pass whenever Fieldstate
    ///   records into it.
    /// - One recorder exists at a time. Each command buffer is submitted once, to the same queue, in the order of
    ///   recording; where that fails, [`Device::fail`] is called.
    pub unsafe fn record(&self, commands: vk::CommandBuffer, tick: u64) -> Result<Recorder> {
        self.check()?;
        let mut timeline = self.0.timeline.lock();
        if !timeline.begin(tick) {
            return Err(Error::Invalid(format!(
                "tick {tick} is out of order: ticks count up from 1, {} was the last recorded and {} has finished",
                timeline.recording(),
                timeline.finished()
            )));
        }
        Ok(Recorder::new(self.clone(), commands, tick))
    }

    /// Says that every submission up to `tick` has finished: their reads arrive, and what they used is freed.
    ///
    /// # Safety
    /// The host has seen them finish, through a fence, a semaphore or a wait for idle.
    pub unsafe fn finish(&self, tick: u64) {
        self.0.timeline.lock().finish(tick);
        self.0.destroy_released();
    }

    /// Says that recorded work will never finish. Pending reads and all later work then fail with
    /// [`Error::Timeout`] if that is the `cause`, and otherwise with [`Error::DeviceLost`].
    pub fn fail(&self, cause: &Error) {
        self.0.timeline.lock().fail(if matches!(cause, Error::Timeout) {
            Failure::Timeout
        } else {
            Failure::Lost
        });
    }

    /// Fails if the device has.
    pub fn check(&self) -> Result<()> {
        match self.0.timeline.lock().failure() {
            None => Ok(()),
            Some(Failure::Lost) => Err(Error::DeviceLost),
            Some(Failure::Timeout) => Err(Error::Timeout),
        }
    }

    /// The last tick known to have finished.
    pub fn finished_tick(&self) -> u64 {
        self.0.timeline.lock().finished()
    }

    /// Asks the [`Owner`] how far the device has come, without waiting, and returns the last finished tick.
    pub fn poll(&self) -> Result<u64> {
        self.check()?;
        let Some(owner) = &self.0.owner else { return Ok(self.finished_tick()) };
        if let Some(tick) = owner.finished_tick().inspect_err(|error| self.fail(error))? {
            // SAFETY: `from_raw` requires that the owner reports only finished ticks.
            unsafe { self.finish(tick) };
        }
        Ok(self.finished_tick())
    }

    /// Runs `work` if nothing is recording or in flight, and keeps it so meanwhile. `work` must not call this device.
    #[doc(hidden)]
    pub fn if_idle<R>(&self, work: impl FnOnce() -> R) -> Option<R> {
        let timeline = self.0.timeline.lock();
        timeline.is_idle().then(work)
    }

    /// Runs `destroy` once the tick being recorded has finished; at once if the device is idle.
    ///
    /// It must not own a clone of this device, or the two would keep each other alive.
    pub fn defer(&self, destroy: impl FnOnce(&ash::Device) + Send + 'static) {
        self.0.timeline.lock().retire(Box::new(destroy));
        self.0.destroy_released();
    }

    /// Fails unless `other` is this device or a clone of it. `what` names the thing that was made on this one.
    #[doc(hidden)]
    pub fn require_same(&self, other: &Device, what: &str) -> Result<()> {
        if Arc::ptr_eq(&self.0, &other.0) {
            return Ok(());
        }
        Err(Error::Invalid(format!("{what} was made on another device")))
    }
}

impl DeviceInner {
    fn destroy_released(&self) {
        // The lock is let go before each destructor, which may drop more things.
        let next = || self.timeline.lock().pop_released();
        while let Some(destroy) = next() {
            destroy(&self.raw);
        }
    }
}

impl Drop for DeviceInner {
    fn drop(&mut self) {
        // `from_raw` requires that all work has finished by now.
        self.timeline.get_mut().finish(u64::MAX);
        self.destroy_released();
    }
}

impl AsRef<Device> for Device {
    fn as_ref(&self) -> &Device {
        self
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.properties().name).finish()
    }
}
