#![doc = include_str!("../README.md")]

// A scene's `file` is checked and lowered to a `plan` without a device, and `run` executes that on one.
pub mod built_in;
mod draft;
mod error;
mod file;
mod findings;
pub mod html;
mod instruments;
mod loader;
mod notice;
#[doc(hidden)]
pub mod number;
mod parallel;
mod plan;
mod run;
mod texels;

pub use error::{Error, Remedy, Result, Setting};
pub use field_guard::{Fault, Guard, GuardBuilder};
pub use field_inspect::{Inspection, Selection};
pub use field_neighbours::Census;
pub use field_slot::{ChildCompiler, Unsaved, serve_parent};
#[doc(hidden)]
pub use file::read_text;
pub use file::{BufferSpec, Files, ImageSpec, KnobKind, Param};
#[doc(hidden)]
pub use findings::{Findings, Property, PropertyKind};
#[doc(hidden)]
pub use instruments::Readings;
pub use instruments::{Cell, PoolSnapshot, Row, STATS, Snapshots, stats_in};
pub use loader::{Loader, Scene};
pub use notice::Notice;
#[doc(hidden)]
pub use plan::size_text;
pub use plan::{Knob, Mouse, Outline, SourceText};
#[doc(hidden)]
pub use run::{Allocated, AskedLines};
pub use run::{Lane, Reload, Simulation, Speed, Stepper};
