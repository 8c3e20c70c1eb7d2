//! The evaluator's arithmetic. Each module is the twin of the GLSL file with its name.

pub(crate) mod math;
pub(crate) mod noise;
pub(crate) mod random;

use std::array::from_fn;

pub(crate) type Vec4 = [f32; 4];

pub(crate) const MOST_OCTAVES: usize = 12;

/// The one rule that makes a vec4 of fewer components.
pub(crate) fn widen(parts: &[f32]) -> Vec4 {
    match parts {
        [only] => [*only; 4],
        _ => from_fn(|lane| parts.get(lane).copied().unwrap_or([0.0, 0.0, 0.0, 1.0][lane])),
    }
}

pub(crate) fn octaves(count: f32) -> usize {
    (count as usize).clamp(1, MOST_OCTAVES)
}

pub(crate) fn lanes1([a, ..]: [Vec4; 4], f: impl Fn(f32) -> f32) -> Vec4 {
    a.map(f)
}

pub(crate) fn lanes2([a, b, ..]: [Vec4; 4], f: impl Fn(f32, f32) -> f32) -> Vec4 {
    from_fn(|lane| f(a[lane], b[lane]))
}

pub(crate) fn lanes3([a, b, c, _]: [Vec4; 4], f: impl Fn(f32, f32, f32) -> f32) -> Vec4 {
    from_fn(|lane| f(a[lane], b[lane], c[lane]))
}
