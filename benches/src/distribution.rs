//! The ways to learn the distribution of values that are on the device.

use std::fmt;
use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use field_frame::{Folded, Gpu, Kernel};
use field_glsl::Compiler;
use field_memory::Buffer;
use field_probe::Probe;
use field_stats::Stats;

use crate::spring::SAMPLES;

/// The quantiles that each method must give, with the mean and the variance.
const SHARES: [f64; 3] = [0.99, 0.5, 0.01];

/// A way to learn it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    /// Read every value back, and select the quantiles on one core.
    FullReadback,
    /// A pass under a probe, and its snapshot.
    Probe,
    /// A pass under stats, and their snapshot.
    Stats,
    /// A pass under stats whose results stay on the device, for shaders.
    UnreadStats,
}

impl Method {
    /// Every one, the baseline first.
    pub const ALL: [Self; 4] = [Self::FullReadback, Self::Probe, Self::Stats, Self::UnreadStats];
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::FullReadback => "full readback, summarised on the CPU",
            Self::Probe => "probe snapshot",
            Self::Stats => "stats snapshot",
            Self::UnreadStats => "stats, readback off",
        })
    }
}

/// Values spread evenly from 0 to 1, in no order, and the means to summarise them.
pub struct Distribution {
    values: Buffer<f32>,
    copy: Vec<f32>,
    probe: (Probe, Kernel),
    stats: (Stats, Kernel),
}

impl Distribution {
    /// Uploads `count` values.
    pub fn new(gpu: &Gpu, count: u32) -> Result<Self> {
        let value = |n: u32| (n.wrapping_mul(0x9e37_79b9) >> 8) as f32 / (1 << 24) as f32;
        let copy: Vec<_> = (0..count).map(value).collect();
        let values = gpu.buffer("values").write_once(&copy)?;
        let (probe, stats) = (Probe::builder().samples(SAMPLES).build(gpu)?, Stats::builder().build(gpu)?);
        probe.latest();
        let kernel = || Kernel::glsl(shader!("benches/summarise.comp"));
        let mut probing = kernel().compiler(Compiler::new().define("PROBE", 1)).with(&probe).build(gpu)?;
        let mut recording = kernel().with(&stats).build(gpu)?;
        for kernel in [&mut probing, &mut recording] {
            kernel.bind("values", &values)?.bind("count", count)?;
        }
        Ok(Self { values, copy, probe: (probe, probing), stats: (stats, recording) })
    }

    /// The wall time from asking to having the answer, which is then checked.
    pub fn time(&mut self, gpu: &mut Gpu, method: Method) -> Result<Duration> {
        let (count, start) = (self.values.len(), Instant::now());
        let ((probe, probing), (stats, recording)) = (&mut self.probe, &mut self.stats);
        if method != Method::FullReadback {
            stats.set_readback(method == Method::Stats)?;
            let mut frame = gpu.frame()?;
            let kernel = if method == Method::Probe { probing } else { recording };
            // SAFETY: the shader reads only below the count.
            unsafe { frame.dispatch(kernel, Folded(count)) }?;
            frame.submit()?;
            gpu.wait()?;
        }
        let on_device = start.elapsed();
        let (counted, quantiles) = match method {
            Method::FullReadback => {
                self.values.read_into(gpu, 0, &mut self.copy)?;
                (count as u64, summarise(&mut self.copy))
            }
            Method::Probe => {
                let snapshot = probe.latest().context("no snapshot arrived")?;
                black_box(snapshot.scalar_summary());
                (snapshot.finite_count(), SHARES.map(|q| snapshot.percentile(q)))
            }
            Method::Stats | Method::UnreadStats => {
                let snapshot =
                    if method == Method::Stats { stats.latest(0) } else { Some(stats.read(gpu, 0)?) };
                let snapshot = snapshot.context("no snapshot arrived")?;
                black_box((snapshot.mean(), snapshot.variance()));
                (snapshot.finite_count(), SHARES.map(|q| snapshot.quantile(q)))
            }
        };
        let time = if method == Method::UnreadStats { on_device } else { start.elapsed() };
        ensure!(counted == count as u64, "{counted} of {count} values were counted");
        let is_near = |(q, found): (&f64, Option<f64>)| found.is_some_and(|found| (found - q).abs() < 0.05);
        ensure!(count < 100 || SHARES.iter().zip(quantiles).all(is_near), "{SHARES:?} gave {quantiles:?}");
        Ok(time)
    }
}

/// Each selection leaves the lower values in front, so the next has fewer to look at.
fn summarise(values: &mut [f32]) -> [Option<f64>; 3] {
    let add = |(sum, squares): (f64, f64), value: f64| (sum + value, squares + value * value);
    black_box(values.iter().map(|&value| f64::from(value)).fold((0.0, 0.0), add));
    let (count, mut end) = (values.len(), values.len());
    SHARES.map(|q| {
        let rank = (count.checked_sub(1)? as f64 * q) as usize;
        let found = *values[..end].select_nth_unstable_by(rank, f32::total_cmp).1;
        end = rank + 1;
        Some(found.into())
    })
}
