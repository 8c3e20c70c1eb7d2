//! The `fieldstate` binary, driven as a user would. `FIELDSTATE_BINARY` overrides its path.

mod advice;
mod bad_input;
mod bindings;
mod buffers;
mod built_in;
mod camera;
mod checkpoints;
mod films;
mod guards;
mod idioms;
mod image_files;
mod images;
mod inspecting;
mod instruments;
mod iteration;
mod limits;
mod live;
mod neighbours;
mod numbers;
mod outputs;
mod params;
mod physics;
mod pictures;
mod pools;
mod primitives;
mod reloading;
mod resuming;
mod running;
mod sandbox;
mod series;
mod stack;
mod statistics;
mod stored;
mod structs;
#[cfg(all(target_os = "linux", feature = "window"))]
mod window;
