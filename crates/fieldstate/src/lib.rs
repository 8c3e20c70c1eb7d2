#![cfg_attr(feature = "glsl", doc = include_str!("../README.md"))]
#![cfg_attr(not(feature = "glsl"), doc = "Keep a simulation on a Vulkan GPU, and see its numbers.")]
#![forbid(unsafe_code)]

// Each crate, whole.
#[cfg(feature = "checkpoint")]
pub use field_checkpoint as checkpoint;
pub use field_core as core;
pub use field_diagnostic as diagnostic;
pub use field_frame as frame;
#[cfg(feature = "glsl")]
pub use field_glsl as glsl;
pub use field_guard as guard;
pub use field_inspect as inspect;
pub use field_memory as memory;
pub use field_neighbours as neighbours;
pub use field_pingpong as pingpong;
pub use field_pool as pool;
pub use field_probe as probe;
pub use field_program as program;
pub use field_push as push;
pub use field_rng as rng;
#[cfg(feature = "scene")]
pub use field_scene as scene;
#[cfg(feature = "glsl")]
pub use field_slot as slot;
pub use field_sort as sort;
pub use field_spirv as spirv;
pub use field_stats as stats;
#[cfg(feature = "view")]
pub use field_view as view;
pub use stacksl;

// The crates whose types appear in ours, at the versions that we use.
pub use field_push::{glam, half};
pub use {ash, bytemuck};

// What most programs name.
pub use field_core::{Device, Error, Filter, Format, Instrument, Recorder, Result, Sampler, Submit, Wrap};
pub use field_frame::{Blend, Camera, Draw, Frame, Gpu, Kernel, Picture, Run, Target, Topology};
pub use field_frame::{Folded, Groups, Indirect, Living, Threads, Vertices};
#[cfg(feature = "glsl")]
pub use field_glsl::{Compiler, Source};
pub use field_guard::Guard;
pub use field_inspect::Inspector;
pub use field_memory::{Buffer, Image, Memory, Readback};
pub use field_neighbours::{Neighbours, Positions};
pub use field_pingpong::{Clock, PingPong, SwapPair};
pub use field_pool::{Births, Pool};
pub use field_probe::{Probe, ProbeSnapshot};
#[cfg(feature = "scene")]
pub use field_scene::Scene;
#[cfg(feature = "glsl")]
pub use field_slot::{Slot, SlotSource};
pub use field_sort::{Elements, Reduce, Reduction, Scan, Sort};
pub use field_stats::{Stats, StatsSnapshot};

#[doc(hidden)]
pub use field_frame::__wrappers;
