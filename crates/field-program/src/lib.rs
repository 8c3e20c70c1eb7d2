#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod fit;
pub mod passes;
mod prepared;
mod recipe;
mod separate;

pub use prepared::{Prepared, PreparedStage};
pub use recipe::{Purpose, Recipe};
#[doc(hidden)]
pub use separate::separate_bindings;
