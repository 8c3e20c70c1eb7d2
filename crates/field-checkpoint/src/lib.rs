#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod archive;
mod array;
mod atomic;
mod checkpoint;
mod error;
mod header;
mod identity;
mod npy;

pub use array::{Array, Scalar};
pub use atomic::write_atomically;
pub use checkpoint::Checkpoint;
pub use error::{Error, Result};
pub use identity::Identity;
pub use npy::NpyFile;
