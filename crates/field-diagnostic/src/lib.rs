#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod diagnostic;
mod lines;
mod list;
mod path;
mod render;
mod span;
mod suggest;
mod text;

pub use diagnostic::{Diagnostic, Severity};
#[doc(hidden)]
pub use lines::{MovedLines, lines};
pub use list::Diagnostics;
pub use path::printable_path;
pub use span::Span;
#[doc(hidden)]
pub use suggest::did_you_mean;
pub use suggest::suggest;
#[doc(hidden)]
pub use text::is_invisible;
pub use text::{printable, printable_line};
