use fieldstate::{Gpu, Guard, Kernel, Result, Source, Stats, StatsSnapshot, Threads};

const SHADER: &str = include_str!("../../generated/examples/monte_carlo.comp");
pub(crate) const SEED: u32 = 42;
/// The option and its market.
const TERMS: [(&str, f32); 5] =
    [("spot", 100.0), ("strike", 100.0), ("rate", 0.05), ("volatility", 0.2), ("years", 1.0)];

/// The shader's two channels.
pub(crate) struct Outcome {
    /// Discounted, so that its mean is the option's price.
    pub(crate) payoff: StatsSnapshot,
    pub(crate) final_price: StatsSnapshot,
}

pub(crate) fn simulate(gpu: &mut Gpu, paths: u32, days: u32) -> Result<Outcome> {
    let stats = Stats::builder().channels(2).build(gpu)?;
    let guard = Guard::new(gpu);
    let mut kernel =
        Kernel::glsl(Source::text("monte_carlo.comp", SHADER)).with(&stats).guard(&guard).build(gpu)?;
    kernel.bind("seed", SEED)?.bind("paths", paths)?.bind("days", days)?;
    for (name, value) in TERMS {
        kernel.bind(name, value)?;
    }
    let mut frame = gpu.frame()?;
    frame.dispatch_guarded(&mut kernel, Threads(paths))?;
    frame.submit()?;
    guard.check(gpu)?;
    Ok(Outcome { payoff: stats.read(gpu, 0)?, final_price: stats.read(gpu, 1)? })
}
