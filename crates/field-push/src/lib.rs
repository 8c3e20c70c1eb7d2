#![doc = include_str!("../README.md")]
#![deny(unsafe_code)]

mod bindings;
mod buffer;
mod image;
mod interface;
mod reflect;
mod target;
mod types;
mod value;

#[doc(hidden)]
pub use bindings::PlannedMove;
pub use bindings::{Bindings, Given, Resolved};
pub use buffer::BufferRef;
pub use field_core::{Error, Result};
pub use image::{ImageRef, ImageType};
pub use interface::DescriptorSlot;
pub use reflect::{
    Access, BindingKind, Calls, Capability, Descriptor, Need, PushBlock, Reflection, Requirement,
    StorageBlock, UniformBlock,
};
#[doc(hidden)]
pub use reflect::{LostAddresses, StageIo, Varying};
pub use target::Target;
pub use types::{BufferLayout, Member, RuntimeArray, Scalar, Struct, Type};
pub use value::Value;
pub use {glam, half};
