#![doc = include_str!("../README.md")]

// Without a device: a `survey` finds what each stage has to show, a `plan` gives the `selection` its records, and
// `rewrite` adds the code that fills them.
mod kind;
mod layout;
mod overview;
mod plan;
mod rewrite;
mod selection;
mod sources;
mod survey;

// On the device: each `program` has a `recording`, which is made ready for each `pass`.
mod pass;
mod program;
mod recording;

// On the way back: `decode` turns the recordings into `figures`, with their samples and captures.
mod capture;
mod decode;
mod figures;
mod sample;

mod inspector;

pub use capture::{Capture, CapturePicture};
pub use figures::{
    Branch, FileFigures, Followed, Inspection, LineFigures, Loop, Moment, Trail, ValueFigures,
};
pub use inspector::Inspector;
pub use kind::{Kind, Number};
#[doc(hidden)]
pub use overview::{Overview, tap, without_lines};
pub use pass::InspectedPass;
#[doc(hidden)]
pub use plan::Method;
pub use program::InspectedProgram;
#[doc(hidden)]
pub use selection::is_property;
pub use selection::{Selection, Spot};
#[doc(hidden)]
pub use sources::Sources;
