#![cfg_attr(feature = "glslang", doc = include_str!("../README.md"))]
#![cfg_attr(not(feature = "glslang"), doc = "The preprocessor of `field-glsl`, without glslang.")]
#![deny(unsafe_code)]

// The preprocessor.
mod clean;
mod compiler;
mod directive;
mod error;
mod expanded;
mod expander;
mod limits;
mod line;
mod placement;
mod source;
mod unsaved;

pub use compiler::{Compiler, SpirvVersion, Stage};
pub use error::Error;
pub use expanded::Expanded;
pub use field_diagnostic::{Diagnostic, Severity};
pub use source::{FileRead, ShaderLanguage, Source};
pub use unsaved::Unsaved;

// From there to SPIR-V.
#[cfg(feature = "glslang")]
mod backend;
#[cfg(feature = "glslang")]
mod binary;
#[cfg(feature = "glslang")]
mod child;
#[cfg(feature = "glslang")]
mod choices;
#[cfg(feature = "glslang")]
mod compiled;
#[cfg(feature = "glslang")]
mod defaults;
#[cfg(feature = "glslang")]
mod foreign;
#[cfg(feature = "glslang")]
mod header;
#[cfg(feature = "glslang")]
mod inlined;
#[cfg(feature = "glslang")]
mod library;
#[cfg(feature = "glslang")]
mod log;
#[cfg(feature = "glslang")]
mod sampler_name;
#[cfg(feature = "glslang")]
mod warm_up;
#[cfg(feature = "wgsl")]
mod wgsl;
#[cfg(feature = "wgsl")]
mod wgsl_names;

#[cfg(feature = "glslang")]
#[doc(hidden)]
pub use foreign::Survey;
#[cfg(feature = "glslang")]
pub use {
    child::{ChildCompiler, serve_parent},
    compiled::Compiled,
    field_spirv::{Constant, ConstantType, ConstantValue},
    warm_up::{WarmUp, warm_up},
};
