#![doc = include_str!("../README.md")]

mod count;
mod elements;
mod number;
mod parts;
mod reduce;
mod scan;
mod sort;

pub use elements::Elements;
pub use number::{Number, Reducible};
pub use reduce::{Reduce, Reduction};
pub use scan::Scan;
pub use sort::Sort;
#[doc(hidden)]
pub use sort::{DigitPasses, Words};
