#![cfg_attr(feature = "glslang", doc = include_str!("../README.md"))]
#![cfg_attr(not(feature = "glslang"), doc = "The preprocessor of `field-glsl`, without glslang.")]
#![forbid(unsafe_code)]

#[cfg(feature = "glslang")]
mod backend;
#[cfg(feature = "glslang")]
mod child;
mod clean;
mod compiler;
mod diagnostic;
mod directive;
mod expanded;
mod expander;
#[cfg(feature = "glslang")]
mod inlined;
mod limits;
mod line;
mod placement;
mod source;
#[cfg(feature = "glslang")]
mod spirv;

#[cfg(feature = "glslang")]
pub use child::{ChildCompiler, serve_parent};
pub use compiler::{Compiler, SpirvVersion, Stage};
pub use diagnostic::{Diagnostic, Error, Severity};
pub use expanded::Expanded;
pub use source::{FileRead, Source};
#[cfg(feature = "glslang")]
pub use spirv::{Compiled, WarmUp, warm_up};
