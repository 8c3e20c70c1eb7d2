#[path = "../../examples/fractional_noise/embedding.rs"]
mod embedding;
#[path = "../../examples/fractional_noise/sampler.rs"]
mod sampler;

use embedding::{Embedding, autocovariance, sample_autocovariance};
use field_testkit::TestGpu;
use fieldstate::Result;
use sampler::Sampler;

fn bits(values: Vec<f32>) -> Vec<u32> {
    values.into_iter().map(f32::to_bits).collect()
}

#[test]
fn every_length_equals_the_cpu_twin_bit_for_bit() -> Result<()> {
    let mut gpu = TestGpu::new();
    for (hurst, length) in [(0.7, 1024), (0.7, 1000), (0.7, 1), (0.7, 2), (0.5, 3), (0.01, 129), (0.999, 64)]
    {
        let embedding = Embedding::new(hurst, length)?;
        let mut sampler = Sampler::new(&gpu, &embedding, 3)?;
        for seed in [42, u64::MAX - 1] {
            let paths = bits(sampler.sample(&mut gpu, seed)?);
            assert_eq!(paths.len(), 3 * length);
            assert!(paths == bits(embedding.sample_on_cpu(seed, 3)), "Hurst {hurst}, length {length}");
        }
    }
    Ok(())
}

#[test]
fn the_autocovariance_is_within_four_standard_errors_of_theory() -> Result<()> {
    const PATHS: u32 = 512;
    assert!((autocovariance(0.7, 1) - 0.319_508).abs() < 1e-6);
    let mut gpu = TestGpu::new();
    for (hurst, length) in [(0.7, 1000), (0.2, 128)] {
        let paths = Sampler::new(&gpu, &Embedding::new(hurst, length)?, PATHS)?.sample(&mut gpu, 42)?;
        for lag in [0, 1, 2, 5, 10, 100, length - 1] {
            let error = |path| sample_autocovariance(path, length, lag) - autocovariance(hurst, lag);
            let errors: Vec<f64> = paths.chunks(length).map(error).collect();
            let score = errors.iter().sum::<f64>() / errors.iter().map(|e| e * e).sum::<f64>().sqrt();
            assert!(score.abs() < 4.0, "Hurst {hurst}, lag {lag}: {score} standard errors");
        }
    }
    Ok(())
}

#[test]
fn later_calls_allocate_nothing() -> Result<()> {
    let mut gpu = TestGpu::new();
    let mut sampler = Sampler::new(&gpu, &Embedding::new(0.7, 100)?, 4)?;
    let first = sampler.sample(&mut gpu, 1)?;
    let before = gpu.memory().usage().allocations_made;
    assert_ne!(sampler.sample(&mut gpu, 2)?, first);
    assert_eq!(sampler.sample(&mut gpu, 1)?, first);
    assert_eq!(gpu.memory().usage().allocations_made, before);
    Ok(())
}

#[test]
fn impossible_settings_are_refused() {
    for (hurst, length) in [(0.0, 8), (1.0, 8), (f64::NAN, 8), (0.7, 0), (0.7, 1025)] {
        assert!(Embedding::new(hurst, length).is_err(), "Hurst {hurst}, length {length}");
    }
}
