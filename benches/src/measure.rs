//! Clocks and medians.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use ash::vk;
use field_frame::{Frame, Gpu, Timing};

use crate::allocations;

/// Whether the device is a CPU, which gets smaller sizes.
pub fn is_cpu(gpu: &Gpu) -> bool {
    gpu.device().properties().kind == vk::PhysicalDeviceType::CPU
}

/// Records one frame, waits for it, and returns its GPU time.
pub fn gpu_time(gpu: &mut Gpu, record: impl FnOnce(&mut Frame<'_>) -> Result<()>) -> Result<Timing> {
    gpu.wait()?;
    gpu.take_timing()?;
    let mut frame = gpu.frame()?;
    record(&mut frame)?;
    frame.submit()?;
    gpu.wait()?;
    let timing = gpu.take_timing()?;
    ensure!(timing.frames == 1, "{} has no timestamps", gpu.device().properties().name);
    Ok(timing)
}

/// The CPU time and the heap allocations of `record`, without beginning or submitting the frame.
pub fn recording_cost(
    gpu: &mut Gpu,
    record: impl FnOnce(&mut Frame<'_>) -> Result<()>,
) -> Result<(Duration, u64)> {
    gpu.wait()?;
    let mut frame = gpu.frame()?;
    let before = allocations::on_this_thread();
    let (time, ()) = wall_time(|| record(&mut frame))?;
    let made = allocations::on_this_thread() - before;
    frame.submit()?;
    Ok((time, made))
}

/// Repeats `work` until a card that has idled is back at its full clock.
pub fn warm_up<T>(mut work: impl FnMut() -> Result<T>) -> Result<()> {
    let start = Instant::now();
    while start.elapsed() < Duration::from_millis(700) {
        work()?;
    }
    Ok(())
}

/// The wall time of `work`, with its result.
pub fn wall_time<T>(work: impl FnOnce() -> Result<T>) -> Result<(Duration, T)> {
    let start = Instant::now();
    let value = work()?;
    Ok((start.elapsed(), value))
}

/// The median in microseconds of 3 to 101 runs, as many as fit in a tenth of a second, after two to warm up.
pub fn median_micros(mut run: impl FnMut() -> Result<Duration>) -> Result<f64> {
    run()?;
    run()?;
    let (start, mut runs) = (Instant::now(), Vec::new());
    while runs.len() < 3 || runs.len() < 101 && start.elapsed() < Duration::from_millis(100) {
        runs.push(micros(run()?));
    }
    Ok(median(&runs))
}

/// The median in microseconds of this many runs, after one that is not counted.
pub fn median_of_rounds(rounds: u32, mut run: impl FnMut() -> Result<Duration>) -> Result<f64> {
    run()?;
    Ok(median(&(0..rounds).map(|_| run().map(micros)).collect::<Result<Vec<_>>>()?))
}

/// A time in microseconds.
pub fn micros(time: Duration) -> f64 {
    time.as_secs_f64() * 1e6
}

/// The middle value, or NaN if there is none.
pub fn median(values: &[f64]) -> f64 {
    quantile(values, 0.5)
}

/// The value nearest in rank to the share `q`, or NaN if there is none.
pub fn quantile(values: &[f64], q: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = (sorted.len().saturating_sub(1) as f64 * q).round() as usize;
    sorted.get(rank).copied().unwrap_or(f64::NAN)
}
