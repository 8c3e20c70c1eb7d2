//! How shaders sample an image.

use crate::Format;

/// What a sampler gives between the centres of texels, and between mip levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Filter {
    /// A blend of the nearest ones.
    Linear,
    /// The nearest one.
    Nearest,
}

/// What a sampler gives beyond an image's edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wrap {
    /// The image again, as on a torus.
    Repeat,
    /// The texel at the edge.
    Clamp,
    /// The image's reflection.
    Mirror,
}

/// A way to sample images. It is a plain value, which is bound to a shader's sampler or given to an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// Between texels.
    pub filter: Filter,
    /// Beyond the edges.
    pub wrap: Wrap,
}

impl Sampler {
    /// What an image of this format starts with: it repeats, and is linear unless it holds integers.
    #[doc(hidden)]
    pub fn default_for(format: Format) -> Self {
        let filter = if format.encoding().is_integer() { Filter::Nearest } else { Filter::Linear };
        Self { filter, wrap: Wrap::Repeat }
    }
}
