#![doc = include_str!("../README.md")]

mod adapt;
pub mod card;
mod device;
mod error;
mod format;
mod instrument;
mod non_finite;
mod pipeline;
mod population;
mod properties;
mod recorder;
mod sampler;
mod timeline;

pub use device::{Device, Owner};
pub use error::{Error, Result};
pub use field_diagnostic::{Diagnostic, Diagnostics, Severity};
pub use format::{Encoding, Format};
pub use instrument::{
    Instrument, Pass, address_constants, check_instrument_name, ends_interval, instrument_constant_ids,
    renamed_include,
};
pub use non_finite::NonFinite;
pub use pipeline::{ComputePipeline, specialization};
pub use population::Population;
pub use properties::{Properties, lacking_limits};
pub use recorder::{Recorder, Submit, Work};
pub use sampler::{Filter, Sampler, Wrap};
