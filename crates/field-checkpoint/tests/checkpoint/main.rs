//! Checkpoints and arrays, through the public API.

mod buffers;
mod edited;
mod files;
mod identity;
mod npy;
mod outputs;
mod records;
