//! The three-dimensional functions take a `Vec4` and ignore its w.

use std::array::from_fn;

use super::{
    Vec4,
    math::{dot, saturate, smooth},
    random,
};

const XY_STRIDE: [u32; 2] = [0xc13f_a9a9, 0x91e1_0da5];
const ZW_STRIDE: [u32; 2] = [0xd1b5_4a33, 0xabc9_8389];
const OCTAVE_SHIFT: Vec4 = [5.37, 1.71, 8.23, 3.59];

fn key(coordinate: f32) -> u32 {
    (coordinate.floor() + 12_582_912.0).to_bits()
}

fn fade(coordinate: f32) -> f32 {
    smooth(coordinate - coordinate.floor())
}

fn square(x: f32, y: f32, [across, up]: [u32; 2]) -> [u32; 4] {
    let base = key(x).wrapping_mul(across).wrapping_add(key(y).wrapping_mul(up));
    let hash = |offset: u32| {
        let h = base.wrapping_add(offset);
        let h = h.wrapping_mul(h).wrapping_add(h);
        (h ^ (h >> 15)) | 1
    };
    [hash(0), hash(across), hash(up), hash(across.wrapping_add(up))]
}

fn corners(xy: [u32; 4], factor: u32) -> Vec4 {
    let corner = |h: u32| f32::from_bits((h.wrapping_mul(factor) >> 9) + 0x3f80_0000);
    [corner(xy[0]), corner(xy[1]), corner(xy[2]), corner(xy[3])]
}

fn lerp(a: f32, b: f32, t: f32) -> f32 {
    a + (b - a) * t
}

fn lerp4(a: Vec4, b: Vec4, t: f32) -> Vec4 {
    [lerp(a[0], b[0], t), lerp(a[1], b[1], t), lerp(a[2], b[2], t), lerp(a[3], b[3], t)]
}

fn blend(corner: Vec4, x: f32, y: f32) -> f32 {
    let t = fade(y);
    lerp(lerp(corner[0], corner[2], t), lerp(corner[1], corner[3], t), fade(x)) - 1.0
}

pub(crate) fn flatten([x, y, z, w]: Vec4) -> [f32; 2] {
    [x + 0.07 * z, y + 0.07 * w]
}

pub(crate) fn noise2([x, y]: [f32; 2]) -> f32 {
    blend(corners(square(x, y, XY_STRIDE), 0x846c_a68b), x, y)
}

pub(crate) fn noise3([x, y, z, _]: Vec4) -> f32 {
    let (xy, zw) = (square(x, y, XY_STRIDE), square(z, 0.0, ZW_STRIDE));
    blend(lerp4(corners(xy, zw[0]), corners(xy, zw[1]), fade(z)), x, y)
}

pub(crate) fn noise4([x, y, z, w]: Vec4) -> f32 {
    let (xy, zw) = (square(x, y, XY_STRIDE), square(z, w, ZW_STRIDE));
    let t = fade(z);
    let near = lerp4(corners(xy, zw[0]), corners(xy, zw[1]), t);
    let far = lerp4(corners(xy, zw[2]), corners(xy, zw[3]), t);
    blend(lerp4(near, far, fade(w)), x, y)
}

fn turn2([x, y]: [f32; 2]) -> [f32; 2] {
    [x * 1.6 + (y * 1.2 + OCTAVE_SHIFT[0]), x * -1.2 + (y * 1.6 + OCTAVE_SHIFT[1])]
}

fn turn3([x, y, z, _]: Vec4, scale: f32) -> Vec4 {
    let s = scale / 15.0;
    let lane = |a: f32, b: f32, c: f32, i: usize| z * (c * s) + OCTAVE_SHIFT[i] + y * (b * s) + x * (a * s);
    [lane(2.0, 10.0, 11.0, 0), lane(14.0, -5.0, 2.0, 1), lane(5.0, 10.0, -10.0, 2), 0.0]
}

fn turn4([x, y, z, w]: Vec4, scale: f32) -> Vec4 {
    let lane = |u: f32, a: f32, v: f32, b: f32, i: usize| v * (b * scale) + OCTAVE_SHIFT[i] + u * (a * scale);
    [lane(x, 0.8, y, 0.6, 0), lane(z, 0.6, w, 0.8, 1), lane(x, -0.6, y, 0.8, 2), lane(z, -0.8, w, 0.6, 3)]
}

fn bounded(value: f32, least: f32, most: f32) -> f32 {
    if value.abs() >= least { value.abs().min(most) } else { least }
}

pub(crate) fn fbm2(mut p: [f32; 2]) -> f32 {
    let mut sum = 0.0;
    for weight in [0.5, 0.25, 0.125, 0.0625, 0.03125] {
        sum += weight * noise2(p);
        p = turn2(p);
    }
    sum
}

fn fractal(
    (noise, turn): (impl Fn(Vec4) -> f32, impl Fn(Vec4, f32) -> Vec4),
    mut p: Vec4,
    lacunarity: f32,
    gain: f32,
    octaves: usize,
) -> f32 {
    let (lacunarity, gain) = (bounded(lacunarity, 0.25, 16.0), bounded(gain, 0.0, 16.0));
    let (mut sum, mut weight, mut total) = (noise(p), 1.0, 1.0);
    for _ in 1..octaves {
        p = turn(p, lacunarity);
        weight *= gain;
        total += weight;
        sum += weight * noise(p);
    }
    saturate(sum / total)
}

pub(crate) fn fbm3(p: Vec4, lacunarity: f32, gain: f32, octaves: usize) -> f32 {
    fractal((noise3, turn3), p, lacunarity, gain, octaves)
}

pub(crate) fn fbm4(p: Vec4, lacunarity: f32, gain: f32, octaves: usize) -> f32 {
    fractal((noise4, turn4), p, lacunarity, gain, octaves)
}

fn slope(p: Vec4, axis: usize, epsilon: f32, octaves: usize) -> f32 {
    let reach = bounded(epsilon, 1e-5, 1e5);
    let at = |offset: f32| {
        let mut moved = p;
        moved[axis] += offset;
        fbm3(moved, 2.0, 0.5, octaves)
    };
    (at(reach) - at(-reach)) / (2.0 * reach)
}

fn apart(p: Vec4, axis: usize) -> Vec4 {
    from_fn(|lane| p[lane] + (axis + 1) as f32 * [17.31, -9.17, 23.73, 0.0][lane])
}

pub(crate) fn fbmd3(p: Vec4, epsilon: f32, octaves: usize) -> Vec4 {
    let [x, y, z] = [0, 1, 2].map(|axis| slope(p, axis, epsilon, octaves));
    [fbm3(p, 2.0, 0.5, octaves), x, y, z]
}

pub(crate) fn warp3(p: Vec4, strength: f32, octaves: usize) -> f32 {
    let moved = |axis| p[axis] + (2.0 * fbm3(apart(p, axis), 2.0, 0.5, octaves) - 1.0) * strength;
    fbm3([moved(0), moved(1), moved(2), 0.0], 2.0, 0.5, octaves)
}

pub(crate) fn curl3(p: Vec4, epsilon: f32, octaves: usize) -> Vec4 {
    let d = |potential, axis| slope(apart(p, potential), axis, epsilon, octaves);
    [d(2, 1) - d(1, 2), d(0, 2) - d(2, 0), d(1, 0) - d(0, 1), 0.0]
}

pub(crate) fn worley3(p: Vec4) -> Vec4 {
    let (mut first, mut second, mut tag) = (100.0_f32, 100.0_f32, 0.0);
    for i in 0..27 {
        let side = [i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1];
        let cell = |axis: usize| key(p[axis]).wrapping_add_signed(side[axis]);
        let point = random::uniform([cell(0), cell(1), cell(2), 0], 4);
        let gap = [0, 1, 2].map(|axis| side[axis] as f32 + point[axis] - saturate(p[axis] - p[axis].floor()));
        let squared = dot(&gap, &gap);
        if squared < first {
            tag = point[3];
        }
        second = second.min(first.max(squared));
        first = first.min(squared);
    }
    let (first, second) = (first.sqrt(), second.sqrt());
    [first, second, second - first, tag]
}
