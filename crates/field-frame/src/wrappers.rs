//! What the code that field-build generates refers to, so that its users need no other dependency.

pub use bytemuck::{Pod, Zeroable};
pub use field_core::{Result, Sampler};
pub use field_memory::{Buffer, Image};
pub use field_push::half::f16;
pub use field_push::{Target, Value, glam};

pub use crate::{Draw, Frame, Gpu, Grid, Kernel};

pub type Builder = crate::ProgramBuilder<crate::Compute>;
