//! Circulant embedding on the CPU: the tables that both samplers read, and the shader's twin.

use std::f64::consts::TAU;

use fieldstate::{Error, Result, rng};

/// Its embedding fills the 16 KiB of shared memory that every device has.
const MAX_LENGTH: usize = 1024;

/// What needs `pow`, `sqrt` and `cos` is computed once here, so the samplers only add and multiply.
pub(crate) struct Embedding {
    pub(crate) length: usize,
    /// √(eigenvalue / size) for each frequency. The size is a power of two, at least twice the length.
    pub(crate) scales: Vec<f32>,
    /// exp(−2πik / size) for k below half the size.
    pub(crate) twiddles: Vec<[f32; 2]>,
}

impl Embedding {
    pub(crate) fn new(hurst: f64, length: usize) -> Result<Self> {
        if !(hurst > 0.0 && hurst < 1.0) {
            return Err(Error::Invalid(format!(
                "the Hurst exponent is {hurst}, but must be between 0 and 1"
            )));
        }
        if !(1..=MAX_LENGTH).contains(&length) {
            return Err(Error::Invalid(format!(
                "the length is {length}, but must be from 1 to {MAX_LENGTH}"
            )));
        }
        // The padding continues the true autocovariance. Zeros there could make eigenvalues negative.
        let size = 2 * length.next_power_of_two();
        let row: Vec<f64> = (0..size).map(|k| autocovariance(hurst, k.min(size - k))).collect();
        let turns: Vec<(f64, f64)> = (0..size).map(|k| (TAU * k as f64 / size as f64).sin_cos()).collect();
        let scale = |frequency: usize| {
            let eigenvalue: f64 = (0..size).map(|k| row[k] * turns[k * frequency % size].1).sum();
            (eigenvalue.max(0.0) / size as f64).sqrt() as f32
        };
        Ok(Self {
            length,
            scales: (0..size).map(scale).collect(),
            twiddles: turns[..size / 2].iter().map(|&(sin, cos)| [cos as f32, -sin as f32]).collect(),
        })
    }

    /// The paths one after another, by the same operations as `fractional_noise.comp`.
    pub(crate) fn sample_on_cpu(&self, seed: u64, paths: u32) -> Vec<f32> {
        let mut samples = Vec::new();
        for pair in 0..paths.div_ceil(2) {
            let values = self.transform(self.scaled_normals(seed, pair));
            for part in 0..2 {
                samples.extend(values[..self.length].iter().map(|value| value[part]));
            }
        }
        samples.truncate(paths as usize * self.length);
        samples
    }

    /// In bit-reversed order.
    fn scaled_normals(&self, seed: u64, pair: u32) -> Vec<[f32; 2]> {
        let size = self.scales.len();
        let mut values = vec![[0.0; 2]; size];
        for k in 0..size / 2 {
            let [a, b, c, d] = rng::normal(seed, pair.into(), k as u64);
            let (low, high) = (self.scales[k], self.scales[k + size / 2]);
            let at = k.reverse_bits() >> (usize::BITS - size.ilog2());
            (values[at], values[at + 1]) = ([a * low, b * low], [c * high, d * high]);
        }
        values
    }

    /// A radix-2 FFT.
    fn transform(&self, mut values: Vec<[f32; 2]>) -> Vec<[f32; 2]> {
        let size = values.len();
        for span in (0..size.ilog2()).map(|stage| 1 << stage) {
            for block in values.chunks_mut(2 * span) {
                let (evens, odds) = block.split_at_mut(span);
                let twiddles = self.twiddles.iter().step_by(size / 2 / span);
                for ((even, odd), w) in evens.iter_mut().zip(odds).zip(twiddles) {
                    let turned = [w[0] * odd[0] - w[1] * odd[1], w[0] * odd[1] + w[1] * odd[0]];
                    *odd = [even[0] - turned[0], even[1] - turned[1]];
                    *even = [even[0] + turned[0], even[1] + turned[1]];
                }
            }
        }
        values
    }
}

/// The theory, for unit variance.
pub(crate) fn autocovariance(hurst: f64, lag: usize) -> f64 {
    let power = |offset: f64| (lag as f64 + offset).abs().powf(2.0 * hurst);
    (power(1.0) - 2.0 * power(0.0) + power(-1.0)) / 2.0
}

/// The mean product of values `lag` apart, over all the paths. Their mean is known to be zero.
pub(crate) fn sample_autocovariance(paths: &[f32], length: usize, lag: usize) -> f64 {
    let pairs = paths.chunks(length).flat_map(|path| path.iter().zip(&path[lag..]));
    let total: f64 = pairs.map(|(&a, &b)| f64::from(a) * f64::from(b)).sum();
    total / (paths.len() / length * (length - lag)) as f64
}
