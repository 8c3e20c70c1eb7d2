//! The stats on a real driver, against sorting on the CPU.

mod accuracy;
mod cases;
mod feedback;
mod loops;
mod past_keep;
mod recording;
mod stored;
mod tails;
mod totals;

use field_core::{Instrument, Result};
use field_frame::{Folded, Gpu, Kernel};
use field_stats::{Stats, StatsBuilder, StatsSnapshot};
use field_testkit::{TestGpu, kernel};

/// A kernel that runs `body` with `i`, its index, and `step`.
fn recording(gpu: &Gpu, stats: &Stats, local_size: u32, body: &str) -> Result<Kernel> {
    recording_after(r#"{% property "fieldStats" %}"#, gpu, stats, local_size, body)
}

/// As `recording`, with the stats' GLSL as plain text, so that `body` can reach into their memory.
fn tampering(gpu: &Gpu, stats: &Stats, local_size: u32, body: &str) -> Result<Kernel> {
    recording_after(&stats.glsl(1000), gpu, stats, local_size, body)
}

fn recording_after(
    stats_glsl: &str,
    gpu: &Gpu,
    stats: &Stats,
    local_size: u32,
    body: &str,
) -> Result<Kernel> {
    let glsl = format!(
        r#"layout(local_size_x = {local_size}) in;
        {stats_glsl}
        layout(buffer_reference) buffer Floats {{ float a[]; }};
        layout(push_constant) uniform Push {{ Floats data; uint step, count; }};
        void main() {{ uint i = fieldIndex(); if (i >= count) return; {body} }}"#
    );
    let mut kernel = kernel(&glsl).with(stats).build(gpu)?;
    kernel.bind_with("step", |step| step as u32)?.bind("data", gpu.buffer("unused").zero_init::<f32>(0)?)?;
    Ok(kernel)
}

fn run(gpu: &mut TestGpu, kernel: &mut Kernel, count: u32, steps: u32) -> Result<()> {
    kernel.bind("count", count)?;
    // SAFETY: these shaders stop at `count`, and the tests bind `data` wherever it is used.
    unsafe { gpu.run(kernel, Folded(count), steps) }
}

/// Records the values that it is given, one step at a time.
struct Bench {
    kernel: Kernel,
    stats: Stats,
    gpu: TestGpu,
}

impl Bench {
    fn new(builder: StatsBuilder) -> Result<Self> {
        let gpu = TestGpu::new();
        let stats = builder.build(&gpu)?;
        Ok(Self { kernel: recording(&gpu, &stats, 256, "fieldStatsRecord(0, data.a[i]);")?, stats, gpu })
    }

    fn record_unseen(&mut self, values: &[f32]) -> Result<()> {
        self.kernel.bind("data", self.gpu.buffer("data").hosted(values)?)?;
        run(&mut self.gpu, &mut self.kernel, values.len() as u32, 1)
    }

    fn record(&mut self, values: &[f32]) -> Result<StatsSnapshot> {
        self.record_unseen(values)?;
        self.stats.read(&mut self.gpu, 0)
    }
}

/// The CPU's answer.
struct Truth(Vec<f32>);

impl Truth {
    fn new(values: &[f32]) -> Self {
        // Sorting keys is several times quicker than sorting floats in a debug build.
        let flip = |bits: i32| bits ^ (bits >> 31 & i32::MAX);
        let mut keys: Vec<_> = values.iter().map(|value| flip(value.to_bits() as i32)).collect();
        keys.sort_unstable();
        Self(keys.into_iter().map(|key| f32::from_bits(flip(key) as u32)).collect())
    }

    fn share(&self, is_before: impl Fn(f64) -> bool) -> f64 {
        self.0.partition_point(|&value| is_before(value.into())) as f64 / self.0.len() as f64
    }

    /// How far `q` is from the ranks that `value` has.
    fn rank_error(&self, q: f64, value: f64) -> f64 {
        (self.share(|x| x < value) - q).max(q - self.share(|x| x <= value)).max(0.0)
    }

    fn check_moments(&self, seen: &StatsSnapshot, name: &str) {
        let mean_of = |term: &dyn Fn(f64) -> f64| {
            self.0.iter().map(|&value| term(value.into())).sum::<f64>() / self.0.len() as f64
        };
        let (mean, magnitude) = (mean_of(&|x| x), mean_of(&f64::abs));
        let variance = mean_of(&|x| (x - mean) * (x - mean));
        let ends = [self.0[0], self.0[self.0.len() - 1]].map(|end| Some(end.into()));
        assert_eq!([seen.min(), seen.max()], ends, "{name}");
        let non_zero = self.0.iter().filter(|&&value| value != 0.0).count();
        assert_eq!(
            (seen.finite_count(), seen.non_zero_count(), seen.dropped_partials()),
            (self.0.len() as u64, non_zero as u64, 0)
        );
        assert!(
            (seen.mean().unwrap() - mean).abs() <= 1e-5 * magnitude,
            "{name}: mean {:?}, not {mean}",
            seen.mean()
        );
        assert!(
            (seen.variance().unwrap() - variance).abs() <= 1e-3 * variance,
            "{name}: variance {:?}, not {variance}",
            seen.variance()
        );
    }

    /// Checks a thousand quantiles and shares against `bound`, and the two tails against 0.05%.
    fn check_sketch(&self, seen: &StatsSnapshot, name: &str, bound: f64) {
        let mut last = f64::MIN;
        for step in 0..=1000 {
            let q = f64::from(step) / 1000.0;
            let (value, bound) =
                (seen.quantile(q).unwrap(), if step == 1 || step == 999 { 0.0005 } else { bound });
            assert!(value >= last, "{name}: the quantiles fall at {q}");
            assert!(
                self.rank_error(q, value) <= bound,
                "{name}: rank error {} at {q}",
                self.rank_error(q, value)
            );
            last = value;
            let value = self.0[(q * (self.0.len() - 1) as f64) as usize].into();
            let error = (seen.cdf(value).unwrap() - self.share(|x| x <= value)).abs();
            assert!(error <= 0.007, "{name}: cdf error {error} at {value}");
        }
        let centroids = seen.centroids();
        assert!(centroids.len() <= 256 && centroids.is_sorted_by(|a, b| a.0 <= b.0), "{name}");
        assert_eq!(centroids.iter().map(|centroid| centroid.1).sum::<u64>(), self.0.len() as u64, "{name}");
    }
}
