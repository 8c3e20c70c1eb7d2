//! Which device to use, and why not the others.

use std::fmt;

use ash::vk;
use field_core::{Error, Result};

use crate::features::{Features, REQUIRED};
use crate::instance::{INSTALL_A_DRIVER, Instance};

/// One device, and why it was chosen or turned down.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceReport {
    /// The driver's name for it.
    pub name: String,
    /// Discrete, integrated, a CPU, and so on.
    pub kind: vk::PhysicalDeviceType,
    /// Whether it is the one that will be used.
    pub chosen: bool,
    /// Whether it has all that is needed.
    pub usable: bool,
    /// Why it was chosen or turned down.
    pub reason: String,
}

impl fmt::Display for DeviceReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = if self.chosen { "chosen" } else { "turned down" };
        write!(f, "{} ({}): {verdict}: {}", self.name, rank(self.kind).1, self.reason)
    }
}

pub(crate) struct Candidate {
    pub(crate) physical: vk::PhysicalDevice,
    pub(crate) name: String,
    pub(crate) kind: vk::PhysicalDeviceType,
    /// The queue family to use, or what the device lacks.
    pub(crate) family: Result<(u32, vk::QueueFamilyProperties), String>,
}

pub(crate) fn candidates(instance: &Instance) -> Result<Vec<Candidate>> {
    // SAFETY: the instance is alive.
    let devices = match unsafe { instance.raw.enumerate_physical_devices() } {
        // The loader's answer when its drivers find no hardware.
        Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Vec::new(),
        other => other.map_err(Error::vulkan("vkEnumeratePhysicalDevices"))?,
    };
    let inspect = |physical| {
        // SAFETY: the device is this instance's.
        let properties = unsafe { instance.raw.get_physical_device_properties(physical) };
        let name = properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned();
        Candidate {
            physical,
            name,
            kind: properties.device_type,
            family: family(instance, physical, &properties),
        }
    };
    Ok(devices.into_iter().map(inspect).collect())
}

fn family(
    instance: &Instance,
    physical: vk::PhysicalDevice,
    properties: &vk::PhysicalDeviceProperties,
) -> Result<(u32, vk::QueueFamilyProperties), String> {
    let version = properties.api_version;
    if version < vk::API_VERSION_1_3 {
        let (major, minor) = (vk::api_version_major(version), vk::api_version_minor(version));
        return Err(format!("it has Vulkan {major}.{minor}, and 1.3 is needed; install a newer driver"));
    }
    if let Some(lack) = field_core::lacking_limits(&properties.limits) {
        return Err(format!("it lacks {lack}"));
    }
    // SAFETY: the device is this instance's, and both have Vulkan 1.3.
    let (features, families) = unsafe {
        (
            Features::wanted(instance, physical, &[]).map_err(|error| error.to_string())?,
            instance.raw.get_physical_device_queue_family_properties(physical),
        )
    };
    if let Some(missing) = REQUIRED.iter().find(|name| !features.names.contains(name)) {
        return Err(format!("it lacks the feature {missing}; install a newer driver"));
    }
    (0..)
        .zip(families)
        .filter(|(_, family)| family.queue_flags.contains(vk::QueueFlags::COMPUTE))
        .min_by_key(|(_, family)| !family.queue_flags.contains(vk::QueueFlags::GRAPHICS))
        .ok_or_else(|| "it has no compute queue".into())
}

fn rank(kind: vk::PhysicalDeviceType) -> (u32, &'static str) {
    match kind {
        vk::PhysicalDeviceType::DISCRETE_GPU => (0, "discrete GPU"),
        vk::PhysicalDeviceType::INTEGRATED_GPU => (1, "integrated GPU"),
        vk::PhysicalDeviceType::VIRTUAL_GPU => (2, "virtual GPU"),
        vk::PhysicalDeviceType::CPU => (4, "CPU"),
        _ => (3, "other"),
    }
}

/// `wanted` is part of a device's name, in any letter case, or `#` and its place in the list.
pub(crate) fn judge(candidates: &[Candidate], wanted: Option<&str>) -> Vec<DeviceReport> {
    let place = wanted.and_then(|text| text.strip_prefix('#')?.parse::<usize>().ok());
    let wanted = wanted.filter(|_| place.is_none());
    let refusal = |index: usize, candidate: &Candidate| match (&candidate.family, wanted) {
        (Err(lack), _) => Some(lack.clone()),
        _ if place.is_some_and(|place| place != index) => {
            Some(format!("it is #{index}, and another was asked for"))
        }
        (_, Some(part)) if !candidate.name.to_lowercase().contains(&part.to_lowercase()) => {
            Some(format!("its name does not contain {part:?}"))
        }
        _ => None,
    };
    let fit = candidates.iter().enumerate().filter(|&(index, candidate)| refusal(index, candidate).is_none());
    let best = fit.min_by_key(|(_, candidate)| rank(candidate.kind).0).map(|(index, _)| index);
    let report = |(index, candidate): (usize, &Candidate)| {
        let reason = refusal(index, candidate).unwrap_or_else(|| match (best, wanted) {
            (Some(best), _) if best != index => {
                format!("it would do, but {} comes first; ask for it as \"#{index}\"", candidates[best].name)
            }
            _ if place.is_some() => format!("it has all that is needed, and is #{index}"),
            (_, Some(part)) => format!("it has all that is needed, and its name contains {part:?}"),
            _ => "it has all that is needed, and no faster kind of device does".into(),
        });
        DeviceReport {
            name: candidate.name.clone(),
            kind: candidate.kind,
            chosen: best == Some(index),
            usable: candidate.family.is_ok(),
            reason,
        }
    };
    candidates.iter().enumerate().map(report).collect()
}

pub(crate) fn none_fits(reports: &[DeviceReport]) -> Error {
    if reports.is_empty() {
        return Error::Unsupported(format!("no Vulkan device was found. {INSTALL_A_DRIVER}"));
    }
    let list: String = reports.iter().map(|report| format!("\n  {report}")).collect();
    Error::Unsupported(format!("no Vulkan device fits:{list}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn machine() -> Vec<Candidate> {
        let device = |name: &str, kind, family| Candidate {
            physical: vk::PhysicalDevice::null(),
            name: name.into(),
            kind,
            family,
        };
        vec![
            device("llvmpipe", vk::PhysicalDeviceType::CPU, Ok(Default::default())),
            device("Old card", vk::PhysicalDeviceType::DISCRETE_GPU, Err("it has Vulkan 1.1".into())),
            device("Iris", vk::PhysicalDeviceType::INTEGRATED_GPU, Ok(Default::default())),
            device("Radeon", vk::PhysicalDeviceType::DISCRETE_GPU, Ok(Default::default())),
        ]
    }

    fn chosen(wanted: Option<&str>) -> Vec<String> {
        judge(&machine(), wanted)
            .into_iter()
            .filter(|report| report.chosen)
            .map(|report| report.name)
            .collect()
    }

    #[test]
    fn a_fit_discrete_card_comes_first_unless_another_is_named() {
        assert_eq!(chosen(None), ["Radeon"]);
        assert_eq!(chosen(Some("LLVM")), ["llvmpipe"]);
        assert_eq!(chosen(Some("#2")), ["Iris"]);
        assert!(chosen(Some("#1")).is_empty() && chosen(Some("#4")).is_empty());
    }

    #[test]
    fn each_refusal_has_its_reason() {
        assert!(chosen(Some("old")).is_empty());
        let message = none_fits(&judge(&machine(), Some("old"))).to_string();
        assert!(message.contains("Old card (discrete GPU): turned down: it has Vulkan 1.1"), "{message}");
        assert!(
            message.contains("Iris (integrated GPU): turned down: its name does not contain \"old\""),
            "{message}"
        );
    }
}
