#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod array;
mod checkpoint;
mod convert;
mod error;
mod fingerprint;
mod format;
mod header;
mod identity;
mod input;
mod item;
mod literal;
mod npy;
mod output;
mod partial;
mod pieces;
mod reader;
mod records;
mod text;
mod writer;

pub use array::{Array, Scalar, write_npy_header};
pub use checkpoint::Checkpoint;
pub use convert::Underflow;
pub use error::{Error, Result};
pub use identity::Identity;
pub use item::{Field, ItemType};
pub use npy::NpyFile;
#[doc(hidden)]
pub use output::unused_name;
pub use output::{Output, write_atomically};
pub use reader::CheckpointFile;
#[doc(hidden)]
pub use text::rewrite_text;
pub use writer::CheckpointWriter;
