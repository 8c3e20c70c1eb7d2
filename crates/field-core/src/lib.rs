#![doc = include_str!("../README.md")]

pub mod card;
mod device;
mod error;
mod instrument;
mod pipeline;
mod population;
mod recorder;
mod timeline;

pub use device::{Device, Owner, Properties, lacking_limits};
pub use error::{Error, Result};
pub use instrument::{Instrument, Pass, check_instrument_name};
pub use pipeline::{ComputePipeline, specialization};
pub use population::Population;
pub use recorder::{Recorder, Submit, Work};
