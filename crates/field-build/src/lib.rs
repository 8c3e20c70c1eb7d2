#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod build;
#[cfg(doctest)]
mod compile_errors;
mod error;
mod shaders;
mod wrapper;

pub use build::Build;
pub use error::Error;
pub use field_glsl::SpirvVersion;
pub use shaders::Shaders;
