use std::{array::from_fn, f32::consts::TAU};

use super::Vec4;

fn avalanche(mut h: u32) -> u32 {
    h = (h ^ (h >> 16)).wrapping_mul(0x7feb_352d);
    h = (h ^ (h >> 15)).wrapping_mul(0x846c_a68b);
    h ^ (h >> 16)
}

pub(crate) fn uniform(key: [u32; 4], salt: u32) -> Vec4 {
    const OFFSETS: [u32; 4] = [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344];
    let lanes: [u32; 4] = from_fn(|lane| avalanche(key[lane].wrapping_add(OFFSETS[lane])));
    let shared = lanes.into_iter().fold(salt.wrapping_mul(0x9e37_79b9), u32::wrapping_add);
    lanes.map(|lane| (avalanche(lane.wrapping_add(shared)) >> 8) as f32 / 16_777_216.0)
}

pub(crate) fn normals(seed: Vec4) -> Vec4 {
    let u = uniform(seed.map(f32::to_bits), 2);
    let radius = [u[0], u[1]].map(|u| (-2.0 * (1.0 - u).ln()).max(0.0).sqrt());
    let [(sin0, cos0), (sin1, cos1)] = [u[2], u[3]].map(|u| ((u - 0.5) * TAU).sin_cos());
    [radius[0] * cos0, radius[1] * cos1, radius[0] * sin0, radius[1] * sin1]
}

pub(crate) fn direction(seed: Vec4) -> Vec4 {
    let u = uniform(seed.map(f32::to_bits), 3);
    let z = 2.0 * u[0] - 1.0;
    let (sin, cos) = ((u[1] - 0.5) * TAU).sin_cos();
    let radius = (1.0 - z * z).max(0.0).sqrt();
    [radius * cos, radius * sin, z, 0.0]
}
