#![doc = include_str!("../README.md")]

mod bank;
mod builder;
mod card;
mod demand;
mod digest;
mod ladder;
mod layout;
mod pages;
mod passes;
mod plan;
mod recording;
mod restoring;
mod results;
mod saved;
mod snapshot;
mod stats;
mod steps;
mod targets;
mod totals;
#[cfg(test)]
mod twins;

pub use builder::StatsBuilder;
pub use field_core::NonFinite;
pub use snapshot::StatsSnapshot;
pub use stats::Stats;

/// The include as plain GLSL, for compiling with your own tools. Its first lines say how.
pub const GLSL: &str = include_str!("../generated/stats.glsl");
