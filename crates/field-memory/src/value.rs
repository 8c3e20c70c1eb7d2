use bytemuck::Pod;
use field_core::{Device, Recorder};
use field_push::{BindingKind, BufferRef, ImageRef, Result, Target, Value};

use crate::image::ImageInner;
use crate::{Buffer, Image};

impl<T: Pod> From<&Buffer<T>> for BufferRef {
    fn from(buffer: &Buffer<T>) -> Self {
        BufferRef::new(buffer.0.name.clone(), buffer.raw(), buffer.address(), buffer.bytes())
            .with_stride(size_of::<T>() as u32)
            .with_owner(buffer.0.clone())
    }
}

impl<T: Pod> Value for Buffer<T> {
    fn write(&self, to: Target<'_>) -> Result<()> {
        to.buffer(self.into())
    }
}

impl From<&Image> for ImageRef {
    fn from(image: &Image) -> Self {
        ImageRef::new(image.inner.name.clone(), image.view(), image.format(), image.size().len() as u32)
            .with_first_level(image.first_level())
            .with_features(image.features())
            .with_sampler(image.sampler())
            .with_owner(image.inner.clone())
    }
}

impl Value for Image {
    fn write(&self, to: Target<'_>) -> Result<()> {
        to.image(self.into())
    }
}

/// The [`Image`] that an [`ImageRef`] was made from.
#[derive(Clone, Copy)]
pub struct BoundImage<'a>(&'a ImageInner);

impl<'a> BoundImage<'a> {
    /// `None` for an image of the user's own, and for one whose description has been tampered with.
    #[inline]
    pub fn of(bound: &'a ImageRef) -> Option<Self> {
        let inner: &ImageInner = bound.owner()?.downcast_ref()?;
        let (handles, views) =
            (&inner.handles, [BindingKind::Texture, BindingKind::StorageImage].map(|kind| bound.view(kind)));
        let is_true = views == [handles.view, handles.first_level]
            && (bound.format(), bound.dimensions() as usize)
                == (handles.shape.format, handles.shape.dimensions)
            && bound.features() == inner.features;
        is_true.then_some(Self(inner))
    }

    /// As [`Image::device`].
    pub fn device(self) -> &'a Device {
        self.0.memory.device()
    }

    /// As [`Image::size`], with a depth of 1 for a 2D image.
    pub fn size(self) -> [u32; 3] {
        self.0.handles.shape.size
    }

    /// As [`Image::record_mips`].
    pub fn record_mips(self, recorder: &Recorder) -> Result<()> {
        self.0.record_mips(recorder)
    }

    /// As [`Image::mark_written`].
    pub fn mark_written(self) {
        self.0.mark_written();
    }
}
