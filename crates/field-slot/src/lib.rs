#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

// Each module uses only those above it. From a text to a `build`, with no thread and no device:
mod edit;
mod report;

mod push_members;
mod stages;

mod lower;

mod build;

mod bind;

// What handles, threads and the owner of a pipeline share. `state` has the states and their transitions.
mod crew;
mod state;
mod watch;

mod slot;

mod editor;

// The background work: a `job` is one shader's part in a `change`, which the `worker` of any `member` can carry out.
mod job;
mod member;

mod change;

mod worker;

// The owner's side.
mod live;

mod shader;

pub use build::Modules;
pub use edit::{Language, SlotSource};
pub use editor::Editor;
pub use field_core::{Diagnostic, Severity};
pub use field_glsl::{
    ChildCompiler, Compiler, Constant, ConstantType, ConstantValue, FileRead, ShaderLanguage, Source, Stage,
    Unsaved, WarmUp, serve_parent, warm_up,
};
pub use field_program::{Prepared, Purpose, Recipe};
pub use live::Live;
#[doc(hidden)]
pub use member::{Group, MemberId};
pub use report::{Report, Timing};
pub use shader::{PreparedShader, Shader};
pub use slot::Slot;
pub use stacksl::Knob;
#[doc(hidden)]
pub use stages::Amendment;
