//! What happens past 32 bits: calls in one step, and bytes in one buffer. A CPU runs the same checks, small.

use anyhow::{Result, ensure};
use field_core::Error;
use field_frame::{Folded, Gpu, Kernel, Threads};
use field_glsl::Compiler;
use field_memory::Buffer;
use field_probe::Probe;
use field_stats::Stats;
use glam::UVec4;

use super::{Options, open};
use crate::measure::{gpu_time, is_cpu};
use crate::report::{Line, attempt};
use crate::spring::SAMPLES;

pub(super) fn run(_: &Options) -> Result<()> {
    let mut gpu = open()?;
    let (load, elements) = match is_cpu(&gpu) {
        true => (Load { invocations: 256, calls: 100 }, 1 << 18),
        false => (Load { invocations: 1 << 22, calls: 1030 }, (1 << 28) + (1 << 20)),
    };
    attempt("a probe past 2^32 calls", || load.probe(&mut gpu));
    attempt("stats past 2^32 calls", || load.stats(&mut gpu));
    attempt("a buffer past 4 GiB", || long_buffer(&mut gpu, elements));
    Ok(())
}

#[derive(Clone, Copy)]
struct Load {
    invocations: u32,
    calls: u32,
}

impl Load {
    fn probe(self, gpu: &mut Gpu) -> Result<()> {
        let probe = Probe::builder().samples(SAMPLES).build(gpu)?;
        let kernel =
            Kernel::glsl(shader!("benches/many_calls.comp")).compiler(Compiler::new().define("PROBE", 1));
        let kernel = kernel.with(&probe).build(gpu)?;
        let summary = self.step(gpu, kernel)?;
        let found = probe.read(gpu)?;
        let counts = [found.invocation_count(), found.finite_count(), found.non_zero_count()];
        self.check(counts, [found.exact_min().first().copied(), found.exact_max().first().copied()])?;
        Line::Note(format!("Probe: {summary}; {} samples.", found.samples().len())).send();
        Ok(())
    }

    fn stats(self, gpu: &mut Gpu) -> Result<()> {
        let stats = Stats::builder().build(gpu)?;
        let kernel = Kernel::glsl(shader!("benches/many_calls.comp")).with(&stats).build(gpu)?;
        let summary = self.step(gpu, kernel)?;
        let found = stats.read(gpu, 0)?;
        self.check(
            [found.calls(), found.finite_count(), found.non_zero_count()],
            [found.min(), found.max()],
        )?;
        let (mean, kept) = (found.mean().unwrap_or(f64::NAN), found.kept_count());
        // The whole numbers from 3 on, and a zero.
        let calls = f64::from(self.calls);
        let expected = (calls * (calls + 1.0) / 2.0 - 3.0) / (calls - 1.0);
        ensure!((mean / expected - 1.0).abs() < 1e-12, "the mean is {mean}, not {expected}");
        Line::Note(format!("Stats: {summary}, and the right mean; the quantiles are from {kept} values."))
            .send();
        Ok(())
    }

    fn step(self, gpu: &mut Gpu, mut kernel: Kernel) -> Result<String> {
        kernel.bind("calls", self.calls)?;
        // SAFETY: the shader touches only its instrument.
        let timing =
            gpu_time(gpu, |frame| Ok(unsafe { frame.dispatch(&mut kernel, Threads(self.invocations)) }?))?;
        let calls = u64::from(self.invocations) * u64::from(self.calls);
        Ok(format!("one step of {calls} calls took {:.1?}, with exact counts and extremes", timing.total))
    }

    fn check(self, counts: [u64; 3], extremes: [Option<f64>; 2]) -> Result<()> {
        let wanted = [0, 1, 2].map(|left_out| u64::from(self.invocations) * u64::from(self.calls - left_out));
        ensure!(counts == wanted, "[calls, finite, non-zero] is {counts:?}, not {wanted:?}");
        ensure!(extremes == [Some(0.0), Some(self.calls.into())], "the extremes are {extremes:?}");
        Ok(())
    }
}

fn long_buffer(gpu: &mut Gpu, count: u32) -> Result<()> {
    let buffer = match gpu.buffer("long").zero_init::<UVec4>(count as usize) {
        Err(Error::Unsupported(reason)) => {
            Line::Note(format!("A buffer past 4 GiB is refused: {reason}.")).send();
            return Ok(());
        }
        buffer => buffer?,
    };
    let mut number = Kernel::glsl(shader!("benches/number.comp")).build(gpu)?;
    number.bind("quads", &buffer)?.bind("count", count)?;
    // SAFETY: the shader returns past the count.
    gpu_time(gpu, |frame| Ok(unsafe { frame.dispatch(&mut number, Folded(count)) }?))?;
    let wrong = first_wrong(gpu, &buffer)?;
    ensure!(wrong.is_none(), "element {wrong:?} is wrong");
    let last = count as usize - 1;
    buffer.write(last, &[UVec4::MAX])?;
    ensure!(buffer.read(gpu, last..)? == [UVec4::MAX], "a write to the last element was lost");
    let bytes = buffer.bytes();
    Line::Note(format!("A buffer of {bytes} bytes is cleared, written and read to its last element.")).send();
    Ok(())
}

fn first_wrong(gpu: &mut Gpu, buffer: &Buffer<UVec4>) -> Result<Option<usize>> {
    let mut room = vec![UVec4::ZERO; buffer.len().min(1 << 22)];
    for first in (0..buffer.len()).step_by(room.len()) {
        let len = room.len().min(buffer.len() - first);
        buffer.read_into(gpu, first, &mut room[..len])?;
        let wrong = (first..).zip(&room[..len]).find(|&(at, &found)| found != UVec4::splat(at as u32));
        if let Some((at, _)) = wrong {
            return Ok(Some(at));
        }
    }
    Ok(None)
}
