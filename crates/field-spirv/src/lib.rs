#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

#[cfg(feature = "grammar")]
#[doc(hidden)]
pub mod analysis;
mod declare;
mod function;
mod instruction;
mod long_arrays;
mod module;
mod rewrite;
mod source_map;
#[cfg(feature = "grammar")]
mod splice;

pub use field_diagnostic::Diagnostic;
pub use function::{EntryPoint, Function};
pub use instruction::{Id, Instruction, split_string, string_words};
pub use module::{Module, invalid};
pub use rewrite::Rewrite;
pub use source_map::{Place, SourceMap};
pub use spirv::{self, Op};
#[cfg(feature = "grammar")]
pub use splice::{Helpers, Spliced};

/// What can fail says why in a diagnostic, which names a file only if the module's lines do.
pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;
