#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod normal;
mod philox;

pub use normal::normal_from_bits;
pub use philox::philox;

/// The GLSL twin of this crate, to paste or include after a shader's `#version` line.
pub const GLSL: &str = include_str!("../generated/random.glsl");

/// Four random words. In GLSL, `fieldRandomBits`.
///
/// The seed is Philox's key. The counter is the index and then the stream, each with its low word first.
pub fn bits(seed: u64, stream: u64, index: u64) -> [u32; 4] {
    let words = |value: u64| [value as u32, (value >> 32) as u32];
    let ([c0, c1], [c2, c3]) = (words(index), words(stream));
    philox([c0, c1, c2, c3], words(seed))
}

/// [`uniform_from_bits`] of each of the [`bits`]. In GLSL, `fieldRandomUniform`.
pub fn uniform(seed: u64, stream: u64, index: u64) -> [f32; 4] {
    bits(seed, stream, index).map(uniform_from_bits)
}

/// [`normal_from_bits`] of each of the [`bits`]. In GLSL, `fieldRandomNormal`.
pub fn normal(seed: u64, stream: u64, index: u64) -> [f32; 4] {
    bits(seed, stream, index).map(normal_from_bits)
}

/// One of the 2²³ odd multiples of 2⁻²⁴ between 0 and 1, so never 0 or 1. In GLSL, `fieldUniformFromBits`.
pub fn uniform_from_bits(bits: u32) -> f32 {
    ((bits >> 8) | 1) as f32 * (1.0 / 16_777_216.0)
}

/// An integer below `bound`, or 0 if that is 0. In GLSL, `fieldBelowFromBits`.
///
/// Each result's probability is within 2⁻³² of `1 / bound`.
pub fn below_from_bits(bits: u32, bound: u32) -> u32 {
    philox::high_and_low(bits, bound).0
}
