//! Fractional Gaussian noise from one fused dispatch, checked against its CPU twin and against theory.

mod embedding;
mod sampler;

use embedding::{Embedding, autocovariance, sample_autocovariance};
use fieldstate::{Gpu, Result};
use sampler::Sampler;

const HURST: f64 = 0.7;
const LENGTH: usize = 1000;
const PATHS: u32 = 256;
const SEED: u64 = 42;

fn main() -> Result<()> {
    let mut gpu = Gpu::new()?;
    let embedding = Embedding::new(HURST, LENGTH)?;
    let paths = Sampler::new(&gpu, &embedding, PATHS)?.sample(&mut gpu, SEED)?;

    let twin = embedding.sample_on_cpu(SEED, PATHS);
    let equal = paths.iter().zip(&twin).filter(|(a, b)| a.to_bits() == b.to_bits()).count();
    println!("{equal} of {} values have the same bits as on the CPU", twin.len());
    println!("lag  measured  theory");
    for lag in [0, 1, 2, 5, 10, 100] {
        let measured = sample_autocovariance(&paths, LENGTH, lag);
        println!("{lag:>3}  {measured:>8.4}  {:.4}", autocovariance(HURST, lag));
    }
    Ok(())
}
