#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

// An `edit` is `lower`ed and `bind` compiles it into a `build`, on the `worker` thread. `state` is where that
// thread meets the handles (`slot`, `editor`) and the owner of the pipeline (`live`).
mod bind;
mod build;
mod edit;
mod editor;
mod live;
mod lower;
mod report;
mod shader;
mod slot;
mod stages;
mod state;
mod watch;
mod worker;

pub use build::Modules;
pub use edit::{Language, SlotSource};
pub use editor::Editor;
pub use field_glsl::{Compiler, FileRead, Source, Stage, WarmUp, warm_up};
pub use live::Live;
pub use report::{Diagnostic, Report, Timing};
pub use shader::Shader;
pub use slot::Slot;
pub use stacksl::{Knob, Severity};
