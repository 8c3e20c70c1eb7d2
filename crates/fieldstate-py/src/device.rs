//! Devices are opened and closed one at a time, so that Python's threads never test how a driver or a layer copes otherwise.

use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};

use ash::vk::PhysicalDeviceType;
use field_frame::{DeviceReport, Gpu};
use parking_lot::Mutex;
use pyo3::prelude::*;

use crate::errors::Result;
use crate::process;
use crate::records::record;

/// Enough for a few calls of `step` to return before the device has begun on the first.
pub(crate) const FRAMES_IN_FLIGHT: u64 = 8;

static TURN: Mutex<()> = Mutex::new(());

/// It must be dropped after all that was made with it.
pub(crate) struct Device(ManuallyDrop<Gpu>);

impl Device {
    pub(crate) fn open(name: Option<&str>) -> Result<Self> {
        let builder = Gpu::builder().without_warm_up().frames_in_flight(FRAMES_IN_FLIGHT as usize);
        let builder = name.into_iter().fold(builder, |builder, name| builder.device(name));
        Ok(Self(ManuallyDrop::new(in_turn(|| builder.build())?)))
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: it is not used again.
        in_turn(|| unsafe { ManuallyDrop::drop(&mut self.0) });
    }
}

impl Deref for Device {
    type Target = Gpu;

    fn deref(&self) -> &Gpu {
        &self.0
    }
}

impl DerefMut for Device {
    fn deref_mut(&mut self) -> &mut Gpu {
        &mut self.0
    }
}

fn in_turn<T>(work: impl FnOnce() -> T) -> T {
    let _turn = TURN.lock();
    work()
}

/// Each Vulkan device, with whether a scene would take it, and why.
#[pyfunction]
pub(crate) fn devices(py: Python<'_>) -> Result<Vec<Bound<'_, PyAny>>> {
    let reports = process::apart(py, |_| Ok(in_turn(|| Gpu::builder().devices())?))?;
    let device = |(index, DeviceReport { name, kind, chosen, usable, reason, .. }): (usize, DeviceReport)| {
        Ok(record!(
            py,
            Device { index, name, is_cpu: kind == PhysicalDeviceType::CPU, usable, chosen, reason }
        )?)
    };
    reports.into_iter().enumerate().map(device).collect()
}
