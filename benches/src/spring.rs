//! The spring step, alone and under each instrument.

use std::fmt;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use field_frame::{Frame, Gpu, Kernel, Threads, Timing};
use field_glsl::Stage;
use field_probe::Probe;
use field_stats::Stats;

use crate::measure::{gpu_time, is_cpu, recording_cost};
use crate::particles::{Particles, compiler};
use crate::plain_ash::PlainPipeline;

/// The size of a probe's sample.
pub const SAMPLES: u32 = 4096;
/// What one step reads and writes for each particle.
pub const BYTES_A_PARTICLE: u64 = 112;

/// What is done beside the step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Variant {
    /// Nothing, and without the library.
    PlainAsh,
    /// Nothing.
    Bare,
    /// A probe, read back at every step.
    Probe,
    /// A probe that is turned off.
    DisabledProbe,
    /// Stats with this many channels. Each particle records to every one.
    Stats(u32),
    /// Stats with this many channels. Each particle records to one, and its neighbours to others.
    ScatteredStats(u32),
    /// One channel of ties and outliers, which takes the reduce pass further rounds.
    HardStats,
    /// One channel that keeps no more than 2²⁰ values.
    DrawnStats,
    /// One channel whose mean the step also reads, so that it has to wait for the reduce pass.
    ReadStats,
    /// One channel, with readback off.
    UnreadStats,
}

impl Variant {
    /// Those that the spring table shows.
    pub const ALL: [Self; 12] = [
        Self::PlainAsh,
        Self::Bare,
        Self::Probe,
        Self::DisabledProbe,
        Self::Stats(1),
        Self::ReadStats,
        Self::DrawnStats,
        Self::HardStats,
        Self::Stats(4),
        Self::Stats(16),
        Self::Stats(64),
        Self::ScatteredStats(64),
    ];

    /// Whether it runs by default here. On a CPU, many channels take seconds a step.
    pub fn suits(self, gpu: &Gpu) -> bool {
        !(is_cpu(gpu) && matches!(self, Self::Stats(16..) | Self::ScatteredStats(16..)))
    }

    /// The most values that its stats keep.
    pub fn keep(self) -> u32 {
        if self == Self::DrawnStats { 1 << 20 } else { Stats::DEFAULT_KEEP }
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PlainAsh => write!(f, "plain ash loop"),
            Self::Bare => write!(f, "bare"),
            Self::Probe => write!(f, "probe"),
            Self::DisabledProbe => write!(f, "probe, disabled"),
            Self::Stats(1) => write!(f, "stats, 1 channel"),
            Self::Stats(channels) => write!(f, "stats, {channels} channels"),
            Self::ScatteredStats(channels) => write!(f, "stats, 1 of {channels} channels"),
            Self::HardStats => write!(f, "stats, hard data"),
            Self::DrawnStats => write!(f, "stats, keeping 2²⁰"),
            Self::ReadStats => write!(f, "stats, read by the step"),
            Self::UnreadStats => write!(f, "stats, readback off"),
        }
    }
}

/// One variant of the step, over particles that others may share.
pub struct Spring<'a> {
    variant: Variant,
    particles: &'a Particles,
    plain: Option<PlainPipeline>,
    kernels: Vec<Kernel>,
    pub(crate) probe: Option<Probe>,
    pub(crate) stats: Option<Stats>,
}

impl<'a> Spring<'a> {
    /// Builds its instrument and pipelines.
    pub fn new(gpu: &Gpu, particles: &'a Particles, variant: Variant) -> Result<Self> {
        let mut this =
            Self { variant, particles, plain: None, kernels: Vec::new(), probe: None, stats: None };
        let (source, mut compiler) = (shader!("benches/spring.comp"), compiler());
        if is_cpu(gpu) {
            compiler = compiler.define("CPU", 1);
        }
        match variant {
            Variant::PlainAsh => {
                let spirv = compiler.compile(&source, Stage::Compute)?;
                // SAFETY: the words come from glslang, and the shader takes only push constants.
                this.plain = Some(unsafe { PlainPipeline::new(gpu.device(), spirv.words(), &[]) }?);
                return Ok(this);
            }
            Variant::Bare => {}
            Variant::Probe | Variant::DisabledProbe => {
                let probe =
                    Probe::builder().samples(SAMPLES).enabled(variant == Variant::Probe).build(gpu)?;
                // A probe reads back at every step once it has been polled.
                probe.latest();
                (this.probe, compiler) = (Some(probe), compiler.define("PROBE", 1));
            }
            _ => {
                let channels =
                    if let Variant::Stats(n) | Variant::ScatteredStats(n) = variant { n } else { 1 };
                let stats = Stats::builder().channels(channels).keep(variant.keep()).build(gpu)?;
                stats.set_readback(variant != Variant::UnreadStats)?;
                compiler = match variant {
                    Variant::ScatteredStats(_) => compiler.define("SCATTERED", 1),
                    Variant::HardStats => compiler.define("HARD", 1),
                    Variant::ReadStats => compiler.define("READS", 1),
                    _ => compiler,
                };
                (this.stats, compiler) = (Some(stats), compiler.define("CHANNELS", channels));
            }
        }
        for slab in &particles.slabs {
            let mut builder = Kernel::glsl(source.clone()).name("step").compiler(compiler.clone());
            builder = this.probe.iter().fold(builder, |builder, probe| builder.with(probe));
            builder = this.stats.iter().fold(builder, |builder, stats| builder.with(stats));
            let mut kernel = builder.build(gpu)?;
            slab.bind(&mut kernel)?;
            this.kernels.push(kernel);
        }
        Ok(this)
    }

    /// Which one it is.
    pub fn variant(&self) -> Variant {
        self.variant
    }

    /// Records steps, back to back.
    pub fn record(&mut self, frame: &mut Frame<'_>, steps: u32) -> Result<()> {
        if let Some(plain) = &self.plain {
            let steps = frame.step()..frame.step() + u64::from(steps);
            // SAFETY: a frame's commands are recording, and a spring is used on the device that it was made on.
            unsafe { plain.record(frame.recorder().commands(), &self.particles.slabs, steps) };
        }
        for _ in 0..steps {
            for (kernel, slab) in self.kernels.iter_mut().zip(&self.particles.slabs) {
                // SAFETY: the shader returns past the count, which the buffers hold.
                unsafe { frame.dispatch(kernel, Threads(slab.count)) }?;
            }
            frame.end_step()?;
        }
        Ok(())
    }

    /// The GPU time of one frame of steps, with every pass and copy.
    pub fn time(&mut self, gpu: &mut Gpu, steps: u32) -> Result<Timing> {
        gpu_time(gpu, |frame| self.record(frame, steps))
    }

    /// The CPU time and the heap allocations of recording steps.
    pub fn recording_cost(&mut self, gpu: &mut Gpu, steps: u32) -> Result<(Duration, u64)> {
        recording_cost(gpu, |frame| self.record(frame, steps))
    }

    /// Runs a frame of steps, and fails unless the particles moved and the last snapshot fits them.
    pub fn check(&mut self, gpu: &mut Gpu, steps: u32) -> Result<()> {
        let age = self.particles.last_age(gpu)?;
        self.time(gpu, steps)?;
        let taken = self.particles.last_age(gpu)? - age;
        ensure!(taken == steps as f32, "the last particle took {taken} of {steps} steps");
        let (count, step) = (self.particles.count(), gpu.steps() - 1);
        if let Some(probe) = &self.probe {
            if self.variant == Variant::DisabledProbe {
                ensure!(probe.read(gpu)?.invocation_count() == 0, "a disabled probe counted calls");
                return Ok(());
            }
            let snapshot = probe.latest().context("no snapshot arrived")?;
            let found = (snapshot.step(), snapshot.finite_count(), snapshot.samples().len() as u64);
            let wanted = (step, count, count.min(SAMPLES.into()));
            ensure!(found == wanted, "(step, finite, samples) is {found:?}, not {wanted:?}");
            check_median(snapshot.percentile(0.5), count)?;
        }
        let Some(stats) = &self.stats else { return Ok(()) };
        let mut first_shape = None;
        for channel in 0..stats.channels() {
            let snapshot = match self.variant {
                Variant::UnreadStats => stats.read(gpu, channel)?,
                _ => stats.latest(channel).context("no snapshot arrived")?,
            };
            let values = match self.variant {
                Variant::ScatteredStats(n) => count.saturating_sub(channel.into()).div_ceil(n.into()),
                _ => count,
            };
            let found = (snapshot.step(), snapshot.finite_count(), snapshot.dropped_partials());
            let wanted = (step, values, 0);
            ensure!(
                found == wanted,
                "channel {channel}: (step, finite, dropped) is {found:?}, not {wanted:?}"
            );
            let (kept, share) = (snapshot.kept_count(), u64::from(stats.keep() / stats.channels()));
            let is_enough =
                if values <= share { kept == values } else { (share / 4..=share).contains(&kept) };
            ensure!(is_enough, "channel {channel} kept {kept} of {values} values, with a share of {share}");
            if channel == 0 || matches!(self.variant, Variant::ScatteredStats(_)) {
                check_median(snapshot.quantile(0.5), values)?;
            }
            if let Variant::Stats(_) = self.variant {
                // Each channel has the speeds times a factor of its own, so all have one shape.
                let max = snapshot.max().unwrap_or(f64::NAN);
                let shape = [snapshot.min(), snapshot.mean()].map(|figure| figure.unwrap_or(f64::NAN) / max);
                let first = *first_shape.get_or_insert(shape);
                let is_alike =
                    shape.iter().zip(first).all(|(own, first)| (own - first).abs() <= 1e-5 * first);
                ensure!(is_alike, "channel {channel}: min and mean over max are {shape:?}, not {first:?}");
            }
        }
        Ok(())
    }
}

/// Each axis of the velocity has a variance of 1/6, which puts the median speed near 0.65.
fn check_median(median: Option<f64>, values: u64) -> Result<()> {
    let is_near = median.is_some_and(|median| (0.55..0.75).contains(&median));
    ensure!(is_near || values < 200, "the median speed is {median:?}, not about 0.65");
    Ok(())
}
