#![doc = include_str!("../README.md")]

mod card;
mod consumers;
mod layout;
mod merge;
mod pacing;
mod passes;
mod probe;
mod recording;
mod snapshot;
mod summary;

pub use field_core::NonFinite;
pub use probe::{Probe, ProbeBuilder};
pub use snapshot::ProbeSnapshot;
pub use summary::Summary;

/// The include as plain GLSL, for compiling with your own tools. Its first lines say how.
pub const GLSL: &str = include_str!("../generated/probe.glsl");
