//! Fieldstate's workloads, which the criterion benches and the `table` command both measure.

/// The text of a file in `shaders/`.
macro_rules! shader_text {
    ($path:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../shaders/", $path))
    };
}

/// A file in `shaders/`, as a source to compile.
macro_rules! shader {
    ($path:literal) => {
        field_glsl::Source::text($path, shader_text!($path))
    };
}

mod allocations;
mod command;
mod density;
pub mod distribution;
pub mod gpu_state;
mod mapped;
pub mod measure;
pub mod neighbours;
pub mod particles;
mod plain_ash;
mod plain_fade;
pub mod primitives;
pub mod readback;
pub mod report;
pub mod sections;
pub mod spring;
