//! The build, and the wrappers that `cargo xtask shaders` made from `shaders/field-build/` with it.

mod compiling;
mod instruments;
mod running;

mod shaders {
    include!("../../generated/shaders.rs");
}
