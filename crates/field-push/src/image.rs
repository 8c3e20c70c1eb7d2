//! An image as a shader declares it, and as binding sees it.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use ash::vk::{self, FormatFeatureFlags as Features};
use field_core::{Encoding, Filter, Format, Sampler};

use crate::{BindingKind, Scalar};

/// An image that a shader declares. It displays as in GLSL: `uimage2D` or `sampler3D`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImageType {
    /// A storage image, a texture or a sampled image.
    pub kind: BindingKind,
    /// 2 or 3.
    pub dimensions: u32,
    /// What the shader sees in it: floats, signed integers or unsigned ones.
    pub scalar: Scalar,
    /// Only a storage image can declare one.
    pub format: Option<Format>,
}

/// An image to bind. Cloning one does not allocate.
#[derive(Clone)]
pub struct ImageRef {
    name: Arc<str>,
    format: Format,
    dimensions: u32,
    view: vk::ImageView,
    first_level: vk::ImageView,
    features: Features,
    sampler: Sampler,
    owner: Option<Arc<dyn Any + Send + Sync>>,
}

impl ImageRef {
    /// Describes a view of an image of 2 or 3 dimensions. The name is for messages; an `Arc<str>` is not copied.
    #[inline]
    pub fn new(name: impl Into<Arc<str>>, view: vk::ImageView, format: Format, dimensions: u32) -> Self {
        let (features, sampler) = (Features::from_raw(u32::MAX), Sampler::default_for(format));
        Self {
            name: name.into(),
            format,
            dimensions,
            view,
            first_level: view,
            features,
            sampler,
            owner: None,
        }
    }

    /// Gives an image with mip levels the view that storage images need.
    #[inline]
    #[must_use]
    pub fn with_first_level(self, first_level: vk::ImageView) -> Self {
        Self { first_level, ..self }
    }

    /// Says what the device can do with its format, to be checked against what the shader does.
    #[inline]
    #[must_use]
    pub fn with_features(self, features: Features) -> Self {
        Self { features, ..self }
    }

    /// Says how it is sampled.
    #[inline]
    #[must_use]
    pub fn with_sampler(self, sampler: Sampler) -> Self {
        Self { sampler, ..self }
    }

    /// Gives something to hold for as long as the image is bound.
    #[inline]
    #[must_use]
    pub fn with_owner(self, owner: Arc<dyn Any + Send + Sync>) -> Self {
        Self { owner: Some(owner), ..self }
    }

    /// The name.
    pub fn name(&self) -> &Arc<str> {
        &self.name
    }

    /// The format.
    pub fn format(&self) -> Format {
        self.format
    }

    /// 2 or 3.
    pub fn dimensions(&self) -> u32 {
        self.dimensions
    }

    /// The view for a descriptor of this kind.
    pub fn view(&self, kind: BindingKind) -> vk::ImageView {
        if kind == BindingKind::StorageImage { self.first_level } else { self.view }
    }

    /// Whether it has more levels than the first.
    pub fn has_mips(&self) -> bool {
        self.view != self.first_level
    }

    /// What the device is said to be able to do with it.
    pub fn features(&self) -> Features {
        self.features
    }

    /// How it is sampled.
    pub fn sampler(&self) -> Sampler {
        self.sampler
    }

    /// What it holds on to.
    pub fn owner(&self) -> Option<&(dyn Any + Send + Sync)> {
        self.owner.as_deref()
    }

    /// Why a shader that declares `ty` cannot take this image.
    #[inline]
    pub(crate) fn misfit(&self, ty: &ImageType) -> Option<String> {
        let Self { name, format, dimensions, .. } = self;
        let (needed, usage) = match ty.kind {
            BindingKind::StorageImage => (Features::STORAGE_IMAGE, "use as a storage image"),
            _ => (Features::SAMPLED_IMAGE, "sample"),
        };
        if *dimensions != ty.dimensions {
            Some(format!("it is {ty} in the shader, but image `{name}` has {dimensions} dimensions"))
        } else if let Some(declared) = ty.format.filter(|declared| declared != format) {
            Some(format!("the shader declares the format {declared}, but image `{name}` is {format}"))
        } else if ty.scalar != ImageType::scalar_of(*format) {
            let fitting = ImageType { scalar: ImageType::scalar_of(*format), ..*ty };
            let holds = if format.encoding().is_integer() { "integers" } else { "floats" };
            Some(format!(
                "it is {ty} in the shader, but image `{name}` is {format}, whose {holds} need {fitting}"
            ))
        } else if !self.features.contains(needed) {
            Some(format!("image `{name}` is {format}, a format that this device cannot {usage}"))
        } else {
            (ty.kind == BindingKind::SampledImage).then(|| self.misfit_with(self.sampler))?
        }
    }

    /// Why it cannot be sampled in this way.
    #[inline]
    pub(crate) fn misfit_with(&self, sampler: Sampler) -> Option<String> {
        let Self { name, format, .. } = self;
        if sampler.filter == Filter::Nearest {
            None
        } else if format.encoding().is_integer() {
            Some(format!(
                "image `{name}` is {format}, and a sampler cannot blend integers; use the nearest filter"
            ))
        } else {
            (!self.features.contains(Features::SAMPLED_IMAGE_FILTER_LINEAR)).then(|| {
                format!("image `{name}` is {format}, a format that this device cannot filter; use the nearest filter")
            })
        }
    }
}

impl ImageType {
    /// What shaders see in an image of this format.
    #[doc(hidden)]
    pub fn scalar_of(format: Format) -> Scalar {
        match format.encoding() {
            Encoding::Int => Scalar::I32,
            Encoding::Uint => Scalar::U32,
            _ => Scalar::F32,
        }
    }

    /// Whether one image could be bound to both.
    #[doc(hidden)]
    pub fn is_compatible(&self, other: &Self) -> bool {
        (self.dimensions, self.scalar) == (other.dimensions, other.scalar)
            && self.format.zip(other.format).is_none_or(|(own, others)| own == others)
    }
}

impl fmt::Display for ImageType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self.scalar {
            Scalar::I32 => "i",
            Scalar::U32 => "u",
            _ => "",
        };
        let word = match self.kind {
            BindingKind::StorageImage => "image",
            BindingKind::SampledImage => "sampler",
            _ => "texture",
        };
        write!(f, "{prefix}{word}{}D", self.dimensions)
    }
}

impl fmt::Debug for ImageRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ImageRef({:?}, {})", self.name, self.format)
    }
}
