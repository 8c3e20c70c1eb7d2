//! Checkpoints and arrays, through the public API.

mod buffers;
mod files;
mod identity;
mod npy;
