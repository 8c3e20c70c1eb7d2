#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

// An `edit` is `lower`ed and `bind` compiles it into a `build`, which is the `worker`'s duty on a thread
// of the `crew`. `state` is where that thread meets the handles (`slot`, `editor`) and the owner of the pipeline (`live`).
mod bind;
mod build;
mod crew;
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
pub use field_glsl::{ChildCompiler, Compiler, FileRead, Source, Stage, WarmUp, serve_parent, warm_up};
pub use live::Live;
pub use report::{Diagnostic, Report, Timing};
pub use shader::Shader;
pub use slot::Slot;
pub use stacksl::{Knob, Severity};
