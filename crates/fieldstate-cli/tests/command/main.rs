//! The `fieldstate` binary, driven as a user would. `FIELDSTATE_BINARY` overrides its path.

mod bad_input;
mod bindings;
mod buffers;
mod built_in;
mod checkpoints;
mod instruments;
mod live;
mod pools;
mod sandbox;
mod stack;
mod stored;
#[cfg(all(target_os = "linux", feature = "window"))]
mod window;
