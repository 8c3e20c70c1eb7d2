#![doc = include_str!("../README.md")]

// Without a device: `rewrite` adds checks to a program's SPIR-V, and its `plan` says what they need and mean.
mod layout;
mod plan;
mod rewrite;

// On the way to the device: what a `program` works out for each `pass`.
mod buffers;
mod pass;
mod program;
mod shaders;
mod shadows;

// On the way back: an `inbox` gets records, which are decoded into the faults of the `ledger`.
mod decode;
mod fault;
mod inbox;
mod ledger;
mod lines;
mod message;
mod printf;
mod prints;

mod guard;

pub use fault::{Fault, FaultKind, Origin, Rival};
pub use guard::{Guard, GuardBuilder};
pub use lines::{SourceLine, Texts};
pub use pass::{Block, GuardedImage, GuardedPass};
pub use prints::{Print, Prints};
pub use program::GuardedProgram;
pub use shaders::Shaders;

/// The GLSL of `fieldAssert(bool)`, for a shader that another compiler includes it in.
pub const GLSL: &str = include_str!("../generated/assert.glsl");
