#![doc = include_str!("../README.md")]

mod block;
mod buffer;
mod builder;
mod copy;
mod directory;
mod image;
mod mailbox;
mod memory;
mod policy;
mod read;
mod ring;
mod ring_slots;
mod samplers;
mod staging;
mod transfers;
mod uniforms;
#[cfg(feature = "push")]
mod value;

pub use buffer::Buffer;
pub use builder::BufferBuilder;
#[doc(hidden)]
pub use directory::LiveBuffer;
#[doc(hidden)]
pub use image::DepthBuffer;
pub use image::{Image, ImageBuilder};
#[doc(hidden)]
pub use mailbox::Mailbox;
pub use memory::{Memory, Usage};
pub use policy::{Placement, Policy};
pub use read::Readback;
#[doc(hidden)]
pub use read::record_and_wait;
#[doc(hidden)]
pub use ring::{RingEntry, SnapshotRing};
#[doc(hidden)]
pub use uniforms::UniformArena;
#[cfg(feature = "push")]
#[doc(hidden)]
pub use value::BoundImage;
