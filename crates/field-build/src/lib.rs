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
pub use shaders::Shaders;
