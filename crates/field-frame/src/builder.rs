use std::time::Duration;

use ash::vk;
use field_core::{Device, Error, Owner, Result};

use crate::Gpu;
use crate::choice::{self, Candidate, DeviceReport};
use crate::features::{Features, KNOWN, REQUIRED};
use crate::instance::{Instance, ValidationLog};
use crate::queue::Queue;

/// How to make a [`Gpu`].
///
/// Two environment variables set the defaults: `FIELDSTATE_DEVICE` for [`device`](Self::device), and
/// `FIELDSTATE_VALIDATION=1` for [`validation`](Self::validation).
#[must_use]
pub struct GpuBuilder {
    device: Option<String>,
    validation: Option<ValidationLog>,
    frames_in_flight: usize,
    timeout: Duration,
    without: Vec<String>,
    entry: Option<ash::Entry>,
    #[cfg(feature = "glsl")]
    warms_up: bool,
}

impl GpuBuilder {
    pub(crate) fn new() -> Self {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        Self {
            device: variable("FIELDSTATE_DEVICE"),
            validation: variable("FIELDSTATE_VALIDATION")
                .filter(|value| value != "0")
                .map(|_| ValidationLog::default()),
            frames_in_flight: 2,
            timeout: Duration::from_secs(300),
            without: Vec::new(),
            entry: None,
            #[cfg(feature = "glsl")]
            warms_up: true,
        }
    }

    /// Takes only a device whose name contains this, in any letter case. Otherwise a discrete GPU comes first.
    ///
    /// To tell devices of one name apart, `#0`, `#1` and so on name them by their place in [`devices`](Self::devices).
    pub fn device(self, name: impl Into<String>) -> Self {
        Self { device: Some(name.into()), ..self }
    }

    /// Turns the validation layer on, and collects its messages in `log`.
    pub fn validation(self, log: &ValidationLog) -> Self {
        Self { validation: Some(log.clone()), ..self }
    }

    /// How many frames may be recording or running at once, from 1 to 8; 2 by default.
    pub fn frames_in_flight(self, frames_in_flight: usize) -> Self {
        Self { frames_in_flight, ..self }
    }

    /// How long any one wait may take before the device is given up; five minutes by default. Time in which the
    /// process is stopped, or the machine asleep, does not count.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Leaves an optional feature off, by its Vulkan name, to see how a program fares on a device that lacks it.
    ///
    /// [`build`](Self::build) refuses a name that is required, or that Fieldstate never turns on.
    pub fn without_feature(mut self, name: impl Into<String>) -> Self {
        self.without.push(name.into());
        self
    }

    /// Does not start glslang while the device opens, for a program that compiles in a child process or not at all.
    #[cfg(feature = "glsl")]
    pub fn without_warm_up(self) -> Self {
        Self { warms_up: false, ..self }
    }

    /// Uses this loader in place of the system's.
    pub fn entry(self, entry: ash::Entry) -> Self {
        Self { entry: Some(entry), ..self }
    }

    /// Each device, and why [`build`](Self::build) would choose it or turn it down.
    pub fn devices(self) -> Result<Vec<DeviceReport>> {
        let instance = Instance::new(self.entry, None)?;
        let reports = choice::judge(&choice::candidates(&instance)?, self.device.as_deref());
        if reports.is_empty() { Err(choice::none_fits(&reports)) } else { Ok(reports) }
    }

    /// Chooses a device and opens it.
    pub fn build(self) -> Result<Gpu> {
        if !(1..=8).contains(&self.frames_in_flight) {
            return Err(Error::Invalid(format!(
                "frames in flight must be 1 to 8, not {}",
                self.frames_in_flight
            )));
        }
        if let Some(name) = self.without.iter().find(|name| REQUIRED.contains(&name.as_str())) {
            return Err(Error::Invalid(format!("the feature {name} is required, and cannot be left off")));
        }
        if let Some(name) = self.without.iter().find(|name| !KNOWN.contains(&name.as_str())) {
            let optional: Vec<_> = KNOWN.iter().copied().filter(|known| !REQUIRED.contains(known)).collect();
            return Err(Error::Invalid(format!(
                "there is no feature {name:?} to leave off; the optional ones are {}",
                optional.join(", ")
            )));
        }
        // The compiler's first run is slow, and so is opening a device, so the two overlap.
        #[cfg(feature = "glsl")]
        let warm_up = self.warms_up.then(field_glsl::warm_up);
        let instance = Instance::new(self.entry, self.validation)?;
        let candidates = choice::candidates(&instance)?;
        let reports = choice::judge(&candidates, self.device.as_deref());
        let chosen = reports.iter().position(|report| report.chosen).map(|index| &candidates[index]);
        let Some(&Candidate { physical, family: Ok(family), .. }) = chosen else {
            return Err(choice::none_fits(&reports));
        };
        // SAFETY: the device is this instance's, and passed the checks for Vulkan 1.3.
        let mut features = unsafe { Features::wanted(&instance, physical, &self.without) }?;
        let owner = DeviceOwner::new(instance, physical, family.0, &mut features)?;
        let (entry, instance) = (owner.instance.entry.clone(), owner.instance.raw.clone());
        let (raw, timeline) = (owner.raw.clone(), owner.timeline);
        // SAFETY: the owner keeps the handles alive and reads ticks from the semaphore that each submission
        // signals. `Queue` waits for all work when it is dropped, and leaks the device if that fails.
        let device =
            unsafe { Device::from_raw(&instance, physical, &raw, &features.names, Some(Box::new(owner))) }?;
        let gpu =
            Gpu::open(entry, Queue::new(&device, family, timeline, self.timeout), self.frames_in_flight)?;
        #[cfg(feature = "glsl")]
        let gpu = gpu.keeping(warm_up);
        Ok(gpu)
    }
}

struct DeviceOwner {
    raw: ash::Device,
    timeline: vk::Semaphore,
    instance: Instance,
}

impl DeviceOwner {
    fn new(
        instance: Instance,
        physical: vk::PhysicalDevice,
        family: u32,
        features: &mut Features,
    ) -> Result<Self> {
        let extensions: Vec<_> = features.extensions.iter().map(|name| name.as_ptr()).collect();
        let mut features = features.chain();
        let queues =
            [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut features);
        // SAFETY: the device has this family, these extensions and these features.
        let raw = unsafe { instance.raw.create_device(physical, &info, None) }
            .map_err(Error::vulkan("vkCreateDevice"))?;
        let mut owner = Self { raw, timeline: vk::Semaphore::null(), instance };
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        // SAFETY: timeline semaphores are enabled.
        let timeline = unsafe {
            owner.raw.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut kind), None)
        };
        owner.timeline = timeline.map_err(Error::vulkan("vkCreateSemaphore"))?;
        Ok(owner)
    }
}

impl Owner for DeviceOwner {
    fn finished_tick(&self) -> Result<Option<u64>> {
        // SAFETY: the semaphore is alive.
        match unsafe { self.raw.get_semaphore_counter_value(self.timeline) } {
            // Some drivers release all waiters this way when the device is lost.
            Ok(u64::MAX) => Err(Error::DeviceLost),
            value => value.map(Some).map_err(Error::vulkan("vkGetSemaphoreCounterValue")),
        }
    }
}

impl Drop for DeviceOwner {
    fn drop(&mut self) {
        // SAFETY: the owner is dropped after everything made from the device.
        unsafe {
            self.raw.destroy_semaphore(self.timeline, None);
            self.raw.destroy_device(None);
        }
    }
}
