//! The formats of images.

use std::fmt;

use ash::vk;
use field_spirv::spirv::ImageFormat;

/// What the numbers of a texel are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// Floats.
    Float,
    /// Unsigned integers that shaders see as floats from 0 to 1.
    Unorm,
    /// Signed integers that shaders see as floats from -1 to 1.
    Snorm,
    /// Signed integers.
    Int,
    /// Unsigned integers.
    Uint,
}

impl Encoding {
    /// Whether shaders see integers, which cannot be filtered or blended.
    pub fn is_integer(self) -> bool {
        matches!(self, Self::Int | Self::Uint)
    }
}

struct Description {
    name: &'static str,
    raw: vk::Format,
    spirv: ImageFormat,
    lanes: u32,
    lane_bits: u32,
    encoding: Encoding,
}

macro_rules! formats {
    ($($variant:ident $name:literal $raw:ident $lanes:literal x $bits:literal $encoding:ident,)*) => {
        /// The format of an image. It displays as GLSL names it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Format {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl Format {
            /// Every format.
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }

        const DESCRIPTIONS: &[Description] = &[$(Description {
            name: $name,
            raw: vk::Format::$raw,
            spirv: ImageFormat::$variant,
            lanes: $lanes,
            lane_bits: $bits,
            encoding: Encoding::$encoding,
        }),*];
    };
}

formats! {
    Rgba32f "rgba32f" R32G32B32A32_SFLOAT 4 x 32 Float,
    Rg32f "rg32f" R32G32_SFLOAT 2 x 32 Float,
    R32f "r32f" R32_SFLOAT 1 x 32 Float,
    Rgba16f "rgba16f" R16G16B16A16_SFLOAT 4 x 16 Float,
    Rg16f "rg16f" R16G16_SFLOAT 2 x 16 Float,
    R16f "r16f" R16_SFLOAT 1 x 16 Float,
    Rgba16 "rgba16" R16G16B16A16_UNORM 4 x 16 Unorm,
    Rg16 "rg16" R16G16_UNORM 2 x 16 Unorm,
    R16 "r16" R16_UNORM 1 x 16 Unorm,
    Rgba8 "rgba8" R8G8B8A8_UNORM 4 x 8 Unorm,
    Rg8 "rg8" R8G8_UNORM 2 x 8 Unorm,
    R8 "r8" R8_UNORM 1 x 8 Unorm,
    Rgba16Snorm "rgba16_snorm" R16G16B16A16_SNORM 4 x 16 Snorm,
    Rg16Snorm "rg16_snorm" R16G16_SNORM 2 x 16 Snorm,
    R16Snorm "r16_snorm" R16_SNORM 1 x 16 Snorm,
    Rgba8Snorm "rgba8_snorm" R8G8B8A8_SNORM 4 x 8 Snorm,
    Rg8Snorm "rg8_snorm" R8G8_SNORM 2 x 8 Snorm,
    R8Snorm "r8_snorm" R8_SNORM 1 x 8 Snorm,
    Rgba32i "rgba32i" R32G32B32A32_SINT 4 x 32 Int,
    Rg32i "rg32i" R32G32_SINT 2 x 32 Int,
    R32i "r32i" R32_SINT 1 x 32 Int,
    Rgba16i "rgba16i" R16G16B16A16_SINT 4 x 16 Int,
    Rg16i "rg16i" R16G16_SINT 2 x 16 Int,
    R16i "r16i" R16_SINT 1 x 16 Int,
    Rgba8i "rgba8i" R8G8B8A8_SINT 4 x 8 Int,
    Rg8i "rg8i" R8G8_SINT 2 x 8 Int,
    R8i "r8i" R8_SINT 1 x 8 Int,
    Rgba32ui "rgba32ui" R32G32B32A32_UINT 4 x 32 Uint,
    Rg32ui "rg32ui" R32G32_UINT 2 x 32 Uint,
    R32ui "r32ui" R32_UINT 1 x 32 Uint,
    Rgba16ui "rgba16ui" R16G16B16A16_UINT 4 x 16 Uint,
    Rg16ui "rg16ui" R16G16_UINT 2 x 16 Uint,
    R16ui "r16ui" R16_UINT 1 x 16 Uint,
    Rgba8ui "rgba8ui" R8G8B8A8_UINT 4 x 8 Uint,
    Rg8ui "rg8ui" R8G8_UINT 2 x 8 Uint,
    R8ui "r8ui" R8_UINT 1 x 8 Uint,
}

impl Format {
    /// Its name in GLSL.
    pub fn name(self) -> &'static str {
        self.description().name
    }

    /// The Vulkan format.
    pub const fn raw(self) -> vk::Format {
        self.description().raw
    }

    /// The numbers in a texel: 1, 2 or 4.
    pub fn lanes(self) -> u32 {
        self.description().lanes
    }

    /// The bytes of one of those numbers.
    pub fn lane_bytes(self) -> u32 {
        self.description().lane_bits / 8
    }

    /// The bytes of a texel.
    pub fn texel_bytes(self) -> u32 {
        self.lanes() * self.lane_bytes()
    }

    /// What its numbers are.
    pub fn encoding(self) -> Encoding {
        self.description().encoding
    }

    /// The format that a shader declares, if it is one of these.
    #[doc(hidden)]
    pub fn from_spirv(declared: ImageFormat) -> Option<Self> {
        Self::ALL.iter().copied().find(|format| format.description().spirv == declared)
    }

    const fn description(self) -> &'static Description {
        &DESCRIPTIONS[self as usize]
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
