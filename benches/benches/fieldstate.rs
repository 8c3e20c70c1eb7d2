//! The criterion benches. Each group's name ends in the device's.

use std::time::Duration;

use anyhow::Result;
use criterion::measurement::WallTime;
use criterion::{Bencher, BenchmarkGroup, BenchmarkId, Criterion, SamplingMode, Throughput};
use field_frame::Gpu;
use fieldstate_benches::distribution::{Distribution, Method};
use fieldstate_benches::gpu_state::{Force, GpuState, PARTICLES, edited_force, lower_vfield};
use fieldstate_benches::measure::{is_cpu, wall_time};
use fieldstate_benches::neighbours::{self, DensityJob, Work};
use fieldstate_benches::particles::Particles;
use fieldstate_benches::primitives::{Numbers, Primitive};
use fieldstate_benches::readback::{self, Path, Reader};
use fieldstate_benches::sections::SPRING_SIZES;
use fieldstate_benches::spring::{BYTES_A_PARTICLE, Spring, Variant};

/// The steps in a timed frame.
const STEPS: u32 = 20;

fn main() -> Result<()> {
    // SAFETY: no other thread has started. With the drivers' caches on, a second run would time no compilation.
    unsafe {
        std::env::set_var("__GL_SHADER_DISK_CACHE", "0");
        std::env::set_var("MESA_SHADER_CACHE_DISABLE", "true");
    }
    let quick = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(200));
    let mut criterion = quick.measurement_time(Duration::from_secs(1)).configure_from_args();
    let mut gpu = Gpu::new()?;
    for bench in [reads, distributions, springs, primitives, neighbours, recording, editing] {
        bench(&mut criterion, &mut gpu)?;
    }
    criterion.final_summary();
    Ok(())
}

fn group<'a>(criterion: &'a mut Criterion, gpu: &Gpu, name: &str) -> BenchmarkGroup<'a, WallTime> {
    let mut group = criterion.benchmark_group(format!("{name} on {}", gpu.device().properties().name));
    group.sampling_mode(SamplingMode::Flat);
    group
}

/// Gives criterion the time that `once` reports, which may be the GPU's.
fn timed(bencher: &mut Bencher<'_>, mut once: impl FnMut() -> Result<Duration>) {
    bencher.iter_custom(|runs| (0..runs).map(|_| must(once())).sum());
}

/// Criterion has no other way to fail a bench.
fn must<T>(result: Result<T>) -> T {
    result.unwrap_or_else(|error| panic!("{error:#}"))
}

fn populations(gpu: &Gpu) -> &'static [u32] {
    if is_cpu(gpu) { &[10_000] } else { &SPRING_SIZES }
}

fn reads(criterion: &mut Criterion, gpu: &mut Gpu) -> Result<()> {
    let mut group = group(criterion, gpu, "readback");
    for &bytes in readback::sizes(gpu) {
        let data = readback::pattern(bytes);
        group.throughput(Throughput::Bytes(bytes.into()));
        for path in Path::all() {
            // Made on first use, so that a filter skips the setup too.
            let mut reader = None;
            group.bench_function(BenchmarkId::new(path.to_string(), bytes), |bencher| {
                let reader = reader.get_or_insert_with(|| must(Reader::new(gpu, path, &data)));
                timed(bencher, || reader.time(gpu));
            });
            reader.as_ref().map(Reader::check).transpose()?;
        }
    }
    Ok(())
}

fn distributions(criterion: &mut Criterion, gpu: &mut Gpu) -> Result<()> {
    let mut group = group(criterion, gpu, "distribution");
    for &count in populations(gpu) {
        let mut values = None;
        group.throughput(Throughput::Elements(count.into()));
        for method in Method::ALL {
            group.bench_function(BenchmarkId::new(method.to_string(), count), |bencher| {
                let values = values.get_or_insert_with(|| must(Distribution::new(gpu, count)));
                timed(bencher, || values.time(gpu, method));
            });
        }
    }
    Ok(())
}

fn springs(criterion: &mut Criterion, gpu: &mut Gpu) -> Result<()> {
    let mut group = group(criterion, gpu, "spring step");
    for &count in populations(gpu) {
        let particles = Particles::new(gpu, count)?;
        group.throughput(Throughput::Bytes(BYTES_A_PARTICLE * u64::from(count)));
        for variant in Variant::ALL {
            if !variant.suits(gpu) {
                continue;
            }
            let mut spring = None;
            group.bench_function(BenchmarkId::new(variant.to_string(), count), |bencher| {
                let spring = spring.get_or_insert_with(|| must(checked(gpu, &particles, variant)));
                timed(bencher, || Ok(spring.time(gpu, STEPS)?.total / STEPS));
            });
        }
    }
    Ok(())
}

fn checked<'a>(gpu: &mut Gpu, particles: &'a Particles, variant: Variant) -> Result<Spring<'a>> {
    let mut spring = Spring::new(gpu, particles, variant)?;
    spring.check(gpu, STEPS)?;
    Ok(spring)
}

fn point_counts(gpu: &Gpu) -> &'static [u32] {
    if is_cpu(gpu) { &[10_000] } else { &neighbours::SIZES }
}

fn primitives(criterion: &mut Criterion, gpu: &mut Gpu) -> Result<()> {
    let mut group = group(criterion, gpu, "primitives");
    for &count in point_counts(gpu) {
        let mut numbers = None;
        group.throughput(Throughput::Elements(count.into()));
        for primitive in Primitive::ALL {
            let mut has_run = false;
            group.bench_function(BenchmarkId::new(primitive.name(), count), |bencher| {
                let numbers = numbers.get_or_insert_with(|| must(Numbers::new(gpu, count)));
                timed(bencher, || numbers.time(gpu, primitive, STEPS));
                has_run = true;
            });
            numbers.iter().filter(|_| has_run).try_for_each(|numbers| numbers.check(gpu, primitive))?;
        }
    }
    Ok(())
}

fn neighbours(criterion: &mut Criterion, gpu: &mut Gpu) -> Result<()> {
    let mut group = group(criterion, gpu, "neighbours");
    for &count in point_counts(gpu) {
        group.throughput(Throughput::Elements(count.into()));
        for (name, share, work) in neighbours::VARIANTS {
            let mut job = None;
            group.bench_function(BenchmarkId::new(name, count), |bencher| {
                let job = job.get_or_insert_with(|| must(DensityJob::new(gpu, count, share)));
                timed(bencher, || job.time(gpu, work, neighbours::steps_a_frame(count, STEPS)));
            });
            job.iter().filter(|_| work != Work::Build).try_for_each(|job| job.check(gpu))?;
        }
    }
    Ok(())
}

fn recording(criterion: &mut Criterion, gpu: &mut Gpu) -> Result<()> {
    let mut group = group(criterion, gpu, "recording a dispatch");
    let particles = Particles::new(gpu, 256)?;
    group.throughput(Throughput::Elements(1));
    for variant in [Variant::PlainAsh, Variant::Bare] {
        let mut spring = checked(gpu, &particles, variant)?;
        group.bench_function(variant.to_string(), |bencher| {
            timed(bencher, || Ok(spring.recording_cost(gpu, 5 * STEPS)?.0 / (5 * STEPS)));
        });
    }
    Ok(())
}

fn editing(criterion: &mut Criterion, gpu: &mut Gpu) -> Result<()> {
    let mut group = group(criterion, gpu, "editing");
    group.throughput(Throughput::Elements(1));
    group.bench_function("lowering vfield", |bencher| timed(bencher, || Ok(wall_time(lower_vfield)?.0)));
    let (mut scene, mut shape, mut gain) = (None, 0, 1.0);
    for (name, is_structural) in [("structural edit to live", true), ("number edit to live", false)] {
        group.bench_function(name, |bencher| {
            let scene = scene.get_or_insert_with(|| must(edited_scene(gpu)));
            timed(bencher, || {
                (shape, gain) = (shape + u32::from(is_structural), 3.0 - gain);
                scene.edit_to_live(gpu, &edited_force(shape, gain))
            });
        });
    }
    Ok(())
}

fn edited_scene(gpu: &mut Gpu) -> Result<GpuState> {
    let count = if is_cpu(gpu) { 256 } else { PARTICLES };
    let mut scene = GpuState::new(gpu, count, Force::StackSl, |_| {})?;
    scene.edit_to_live(gpu, &edited_force(0, 1.0))?;
    Ok(scene)
}
