use bytemuck::Pod;

use self::sealed::Sealed;

/// `u32`, `i32` or `f32`.
pub trait Number: Reducible {}

/// A [`Number`], or an array of two or four that is reduced lane by lane.
pub trait Reducible: Pod + Sealed {}

pub(crate) mod sealed {
    pub trait Sealed {
        /// As `_elements.glsl` numbers the kinds.
        const KIND: u32;
        /// The bits of the least and the greatest value of a lane.
        const EXTREMES: [u32; 2];
    }
}

macro_rules! numbers {
    ($($number:ty: $kind:literal, $extremes:expr;)*) => {$(
        impl Number for $number {}
        numbers!(@lanes $kind, $extremes, $number, [$number; 2], [$number; 4]);
    )*};
    (@lanes $kind:literal, $extremes:expr, $($element:ty),*) => {$(
        impl Reducible for $element {}
        impl Sealed for $element {
            const KIND: u32 = $kind;
            const EXTREMES: [u32; 2] = $extremes;
        }
    )*};
}

numbers! {
    u32: 0, [u32::MIN, u32::MAX];
    i32: 1, [i32::MIN.cast_unsigned(), i32::MAX.cast_unsigned()];
    f32: 2, [f32::NEG_INFINITY.to_bits(), f32::INFINITY.to_bits()];
}
