//! A call option priced over a million random paths, none of which is stored or read back.

mod pricing;

use fieldstate::{Gpu, Result};

fn main() -> Result<()> {
    let pricing::Outcome { payoff, final_price } = pricing::simulate(&mut Gpu::new()?, 1_000_000, 252)?;
    println!("The discounted payoff:\n{payoff}\n\nThe final price:\n{final_price}\n");

    if let (Some(price), Some(variance)) = (payoff.mean(), payoff.variance()) {
        let standard_error = (variance / payoff.finite_count() as f64).sqrt();
        println!("The call is worth {price:.3}, with a standard error of {standard_error:.3}.");
    }
    if let Some(median) = final_price.quantile(0.5) {
        println!("The median final price is {median:.2}.");
    }
    Ok(())
}
