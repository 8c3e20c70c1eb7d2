//! `fieldstate devices`.

use anyhow::{Result, ensure};
use field_frame::Gpu;

use crate::terminal;

pub(crate) fn run() -> Result<()> {
    let devices = Gpu::builder().devices()?;
    devices.iter().try_for_each(terminal::result)?;
    ensure!(devices.iter().any(|device| device.chosen), "no device can be used");
    Ok(())
}
