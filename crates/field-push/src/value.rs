//! The Rust values that can be bound.

use std::sync::Arc;

use field_core::{Result, Sampler};

use crate::buffer::BufferRef;
use crate::image::ImageRef;
use crate::target::Target;
use crate::types::{Scalar, Type};

/// Something that can be bound to a member. Numbers are never converted: the types must agree.
///
/// A struct of your own lists its fields by their names in the shader, in any order:
///
/// ```
/// use field_push::{Result, Target, Value};
///
/// struct Knobs {
///     gain: f32,
///     wind: glam::Vec3,
/// }
///
/// impl Value for Knobs {
///     fn write(&self, to: Target<'_>) -> Result<()> {
///         to.fields(&[("gain", &self.gain), ("wind", &self.wind)])
///     }
/// }
/// ```
pub trait Value {
    /// Writes the whole member, or says why this value does not fit it.
    fn write(&self, to: Target<'_>) -> Result<()>;
}

macro_rules! scalars {
    ($($rust:ty => $scalar:ident),*) => {$(
        impl Value for $rust {
            #[inline]
            fn write(&self, to: Target<'_>) -> Result<()> {
                to.numbers(Scalar::$scalar, &self.to_ne_bytes(), Scalar::$scalar.rust_name())
            }
        }
    )*};
}

scalars!(i8 => I8, u8 => U8, i16 => I16, u16 => U16, i32 => I32, u32 => U32, i64 => I64, u64 => U64);
scalars!(half::f16 => F16, f32 => F32, f64 => F64);

impl Value for bool {
    #[inline]
    fn write(&self, to: Target<'_>) -> Result<()> {
        match to.ty() {
            Type::Scalar(Scalar::U32) => u32::from(*self).write(to),
            _ => Err(to.mismatch("bool")),
        }
    }
}

macro_rules! vectors {
    ($($scalar:ident: $($rust:ident)*;)*) => {$($(
        impl Value for glam::$rust {
            #[inline]
            fn write(&self, to: Target<'_>) -> Result<()> {
                to.numbers(Scalar::$scalar, bytemuck::cast_slice(&self.to_array()), stringify!($rust))
            }
        }
    )*)*};
}

vectors! {
    F32: Vec2 Vec3 Vec3A Vec4 Quat;
    F64: DVec2 DVec3 DVec4 DQuat;
    I8: I8Vec2 I8Vec3 I8Vec4;
    U8: U8Vec2 U8Vec3 U8Vec4;
    I16: I16Vec2 I16Vec3 I16Vec4;
    U16: U16Vec2 U16Vec3 U16Vec4;
    I32: IVec2 IVec3 IVec4;
    U32: UVec2 UVec3 UVec4;
    I64: I64Vec2 I64Vec3 I64Vec4;
    U64: U64Vec2 U64Vec3 U64Vec4;
}

macro_rules! bool_vectors {
    ($($rust:ident $len:literal),*) => {$(
        impl Value for glam::$rust {
            fn write(&self, to: Target<'_>) -> Result<()> {
                let words = <[bool; $len]>::from(*self).map(u32::from);
                to.numbers(Scalar::U32, bytemuck::cast_slice(&words), stringify!($rust))
            }
        }
    )*};
}

bool_vectors!(BVec2 2, BVec3 3, BVec4 4);

macro_rules! matrices {
    ($($rust:ident $scalar:ident $columns:literal $rows:literal),*) => {$(
        impl Value for glam::$rust {
            fn write(&self, to: Target<'_>) -> Result<()> {
                match to.ty() {
                    Type::Matrix { scalar: Scalar::$scalar, columns: $columns, rows: $rows, .. } => {
                        to.elements(self.to_cols_array_2d())
                    }
                    _ => Err(to.mismatch(stringify!($rust))),
                }
            }
        }
    )*};
}

matrices!(Mat2 F32 2 2, Mat3 F32 3 3, Mat3A F32 3 3, Mat4 F32 4 4, Affine2 F32 3 2, Affine3A F32 4 3);
matrices!(DMat2 F64 2 2, DMat3 F64 3 3, DMat4 F64 4 4);

impl Value for BufferRef {
    #[inline]
    fn write(&self, to: Target<'_>) -> Result<()> {
        to.buffer(self.clone())
    }
}

impl Value for ImageRef {
    #[inline]
    fn write(&self, to: Target<'_>) -> Result<()> {
        to.image(self.clone())
    }
}

impl Value for Sampler {
    #[inline]
    fn write(&self, to: Target<'_>) -> Result<()> {
        to.sampler(*self)
    }
}

impl<V: Value> Value for [V] {
    fn write(&self, to: Target<'_>) -> Result<()> {
        to.elements(self)
    }
}

impl<V: Value, const N: usize> Value for [V; N] {
    fn write(&self, to: Target<'_>) -> Result<()> {
        to.elements(self)
    }
}

impl<V: Value> Value for Vec<V> {
    fn write(&self, to: Target<'_>) -> Result<()> {
        to.elements(self)
    }
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<V: Value + ?Sized> Value for $pointer {
            #[inline]
            fn write(&self, to: Target<'_>) -> Result<()> {
                (**self).write(to)
            }
        }
    )*};
}

pointers!(&V, &mut V, Box<V>, Arc<V>);
