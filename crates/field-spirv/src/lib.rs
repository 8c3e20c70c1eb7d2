#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

#[cfg(feature = "grammar")]
#[doc(hidden)]
pub mod analysis;
#[doc(hidden)]
pub mod code;
mod declare;
#[cfg(feature = "grammar")]
mod entry;
mod function;
mod instruction;
mod long_arrays;
mod module;
mod rewrite;
#[cfg(feature = "half")]
mod rounding;
mod source_map;
#[cfg(feature = "grammar")]
mod specialization;
#[cfg(feature = "grammar")]
mod splice;

#[cfg(feature = "grammar")]
#[doc(hidden)]
pub use entry::choose_entry_point;
pub use field_diagnostic::Diagnostic;
pub use function::{EntryPoint, Function};
pub use instruction::{Id, Instruction, split_string, string_words};
pub use module::Module;
#[doc(hidden)]
pub use module::invalid;
pub use rewrite::Rewrite;
#[cfg(feature = "half")]
#[doc(hidden)]
pub use rounding::nearest_half;
pub use source_map::{Place, SourceMap};
#[cfg(feature = "grammar")]
#[doc(hidden)]
pub use specialization::Specialization;
#[cfg(feature = "grammar")]
pub use specialization::{Constant, ConstantType, ConstantValue};
pub use spirv::{self, Op};
#[cfg(feature = "grammar")]
#[doc(hidden)]
pub use splice::EmbeddedHelpers;
#[cfg(feature = "grammar")]
pub use splice::{Helpers, Spliced};

/// What can fail says why in a diagnostic, which names a file only if the module's lines do.
pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// Starts the name of a variable whose first value is the default of the loose uniform that the rest names.
#[doc(hidden)]
pub const DEFAULT_PREFIX: &str = "fieldDefault_";

/// The specialization constants with ids from here on belong to slots and instruments.
#[doc(hidden)]
pub const FIRST_RESERVED_ID: u32 = 900;
