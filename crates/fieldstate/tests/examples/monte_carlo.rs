#[path = "../../examples/monte_carlo/pricing.rs"]
mod pricing;

use field_testkit::TestGpu;
use fieldstate::{Result, rng};
use pricing::{Outcome, SEED, simulate};

#[test]
fn a_million_paths_give_the_black_scholes_price_and_median() -> Result<()> {
    let Outcome { payoff, final_price } = simulate(&mut TestGpu::new(), 1_000_000, 252)?;
    assert_eq!((payoff.finite_count(), final_price.finite_count()), (1_000_000, 1_000_000));
    let (price, median) = (payoff.mean().unwrap(), final_price.quantile(0.5).unwrap());
    assert!((price - 10.45).abs() < 0.06, "{price}");
    assert!((median / 103.05 - 1.0).abs() < 0.005, "{median}");
    Ok(())
}

#[test]
fn the_paths_are_those_of_the_cpu() -> Result<()> {
    const PATHS: u32 = 1001;
    // Not a multiple of the four normals in a draw.
    const DAYS: u32 = 253;
    let final_price = |path: u32| {
        let normals = (0..).flat_map(|index| rng::normal(SEED.into(), path.into(), index));
        let walk: f64 = normals.take(DAYS as usize).map(f64::from).sum();
        100.0 * (0.03 + 0.2 * walk / f64::from(DAYS).sqrt()).exp()
    };
    let prices: Vec<f64> = (0..PATHS).map(final_price).collect();
    let payoffs: f64 = prices.iter().map(|price| (-0.05_f64).exp() * (price - 100.0).max(0.0)).sum();

    let outcome = simulate(&mut TestGpu::new(), PATHS, DAYS)?;
    assert!((outcome.payoff.sum() / payoffs - 1.0).abs() < 1e-5);
    assert!((outcome.final_price.sum() / prices.iter().sum::<f64>() - 1.0).abs() < 1e-5);
    Ok(())
}
