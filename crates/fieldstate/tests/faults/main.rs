//! Injected faults, other cards' memory, drops in any order, and a soak.
//!
//! Every test holds an `Interposer`, so they run one at a time.

mod cards;
mod drops;
mod held;
mod misuse;
#[cfg(feature = "scene")]
mod reloads;
mod scenarios;
mod soak;
mod sweep;
mod world;
