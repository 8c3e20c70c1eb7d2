#![doc = include_str!("../README.md")]

mod accumulator;
mod card;
mod digest;
mod layout;
mod plan;
mod pool;
mod recording;
mod saved;
mod snapshot;
mod stats;

pub use snapshot::StatsSnapshot;
pub use stats::{Stats, StatsBuilder};

/// The include as plain GLSL, for compiling with your own tools. Its first lines say how.
pub const GLSL: &str = include_str!("../generated/stats.glsl");
