#![cfg_attr(feature = "glsl", doc = include_str!("../README.md"))]
#![cfg_attr(
    not(feature = "glsl"),
    doc = "Picks a Vulkan device, then records and submits frames of kernels and draws."
)]

mod builder;
mod camera;
mod choice;
mod descriptors;
mod features;
mod frame;
mod frame_slot;
mod gpu;
mod grid;
mod guarding;
mod inspecting;
mod instance;
mod instruments;
mod layout;
#[cfg(feature = "glsl")]
mod live;
mod loader;
mod pacing;
mod pipeline;
mod prepared;
mod program;
mod program_builder;
mod queue;
mod recent_sets;
mod steps;
mod support;
mod target;
mod timing;

#[doc(hidden)]
#[path = "wrappers.rs"]
pub mod __wrappers;

pub use builder::GpuBuilder;
pub use camera::Camera;
pub use choice::DeviceReport;
pub use frame::Frame;
pub use gpu::Gpu;
pub use grid::{DrawCount, Folded, Grid, Groups, Indirect, Living, Threads, Vertices};
pub use instance::ValidationLog;
pub use pipeline::{Blend, Topology};
pub use prepared::PreparedProgram;
pub use program::{Compute, Draw, Graphics, Kernel, Program, Run};
pub use program_builder::ProgramBuilder;
pub use steps::StepClaim;
pub use target::{Picture, PictureReadback, Target};
pub use timing::{PassTiming, Timing};

#[cfg(feature = "glsl")]
#[doc(hidden)]
pub use inspecting::sources_of;
