//! Devices for Fieldstate's own tests. Each runs under the validation layer, and fails the test on any message,
//! or if there is no device.

mod desktop;
mod gpu;
mod interposer;
mod parted;
mod plain;
mod spirv_tools;
mod turn;
mod tutorial;
#[cfg(target_os = "linux")]
mod wayland;

pub use desktop::{Desktop, wait_until};
pub use gpu::{TestGpu, kernel};
pub use interposer::{Card, Fault, Interposer};
pub use parted::PARTED_LANES;
pub use plain::PlainAsh;
pub use spirv_tools::{optimise, validate};
pub use tutorial::follow_tutorial;
#[cfg(target_os = "linux")]
pub use wayland::Compositor;
