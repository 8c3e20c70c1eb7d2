//! Images on the device. They stay in the `GENERAL` layout.

mod builder;
mod commands;
mod depth;
mod handles;
mod rows;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ash::vk;
use field_core::{Device, Format, Sampler};

pub use builder::ImageBuilder;
pub(crate) use commands::{ImageChange, ImageTransfer};
pub use depth::DepthBuffer;
use handles::ImageHandles;

use crate::Memory;

/// A 2D or 3D image on the device, with the way in which it is sampled.
///
/// Clones are handles to the same image. It is freed once the last is gone and the frames in flight have finished.
#[derive(Clone)]
pub struct Image {
    pub(crate) inner: Arc<ImageInner>,
    sampler: Sampler,
}

pub(crate) struct ImageInner {
    pub(crate) name: Arc<str>,
    pub(crate) features: vk::FormatFeatureFlags,
    pub(crate) handles: Arc<ImageHandles>,
    /// Whether the first level has changed since the others were made from it.
    has_stale_mips: AtomicBool,
    pub(crate) memory: Memory,
}

/// What an image's contents look like.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub(crate) format: Format,
    /// The depth of a 2D image is 1.
    pub(crate) size: [u32; 3],
    pub(crate) dimensions: usize,
    levels: u32,
}

impl Image {
    /// The name that it was given.
    pub fn name(&self) -> &str {
        &self.inner.name
    }

    /// The same, to keep without a copy.
    #[doc(hidden)]
    pub fn shared_name(&self) -> &Arc<str> {
        &self.inner.name
    }

    /// Its format.
    pub fn format(&self) -> Format {
        self.shape().format
    }

    /// Its width and height, and its depth if it is 3D.
    pub fn size(&self) -> &[u32] {
        &self.shape().size[..self.shape().dimensions]
    }

    /// How many rows it has: its height, times its depth.
    pub fn rows(&self) -> usize {
        self.shape().rows()
    }

    /// The bytes of one row.
    pub fn row_bytes(&self) -> usize {
        self.shape().row_bytes()
    }

    /// Its mip levels, with the first.
    pub fn levels(&self) -> u32 {
        self.shape().levels
    }

    /// How shaders sample it.
    pub fn sampler(&self) -> Sampler {
        self.sampler
    }

    /// Another handle to it, which is sampled in this way.
    #[must_use]
    pub fn with_sampler(&self, sampler: Sampler) -> Self {
        Self { sampler, ..self.clone() }
    }

    /// What the device can do with it.
    pub fn features(&self) -> vk::FormatFeatureFlags {
        self.inner.features
    }

    /// The Vulkan image. It has its layout from the next [`Memory::record_transfers`] on.
    pub fn raw(&self) -> vk::Image {
        self.inner.handles.raw
    }

    /// A view of all of it.
    pub fn view(&self) -> vk::ImageView {
        self.inner.handles.view
    }

    /// A view of its first level, to write to or draw into.
    pub fn first_level(&self) -> vk::ImageView {
        self.inner.handles.first_level
    }

    /// The device that it was made on.
    pub fn device(&self) -> &Device {
        self.inner.memory.device()
    }

    /// Says that a command of your own writes to it, so that [`record_mips`](Self::record_mips) has work to do.
    pub fn mark_written(&self) {
        self.inner.mark_written();
    }

    fn shape(&self) -> &Shape {
        &self.inner.handles.shape
    }
}

impl ImageInner {
    pub(crate) fn mark_written(&self) {
        self.has_stale_mips.store(self.handles.shape.levels > 1, Relaxed);
    }
}

impl Shape {
    fn rows(&self) -> usize {
        self.size[1] as usize * self.size[2] as usize
    }

    fn row_bytes(&self) -> usize {
        self.size[0] as usize * self.format.texel_bytes() as usize
    }
}

impl Drop for ImageInner {
    fn drop(&mut self) {
        // Writes that still wait would only keep the memory from being freed.
        self.memory.0.transfers.lock().images.retain(|waiting| !Arc::ptr_eq(&waiting.target, &self.handles));
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Image")
            .field("name", &self.name())
            .field("size", &self.size())
            .field("format", &self.format())
            .finish_non_exhaustive()
    }
}
