//! What inspecting every line costs, against the plain shader.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use field_frame::{Compute, Gpu, Kernel, ProgramBuilder, Threads};
use field_glsl::Source;
use field_guard::Guard;
use field_inspect::{Inspector, Method};

use super::spring::{LARGE, MEDIUM};
use super::{Options, open};
use crate::density::Cloud;
use crate::measure::{gpu_time, is_cpu, median, micros, warm_up};
use crate::particles::{Particles, compiler};
use crate::report::{Figure, attempt};

const SPRING: &str = "Inspecting: every line of the spring step, against the plain shader";
const DENSITY: &str = "Inspecting: every line of the density sum, against the plain shader";
const COMPILES: &str = "Inspecting: from a shader's text until it has run once, against the plain shader";

#[derive(Clone, Copy, PartialEq)]
enum Variant {
    Plain,
    Recording,
    Guarded,
    Idle,
    /// As a very long shader is recorded.
    ThroughTable,
}

struct Contender {
    variant: Variant,
    kernel: Kernel,
    inspector: Inspector,
    /// Microseconds a step.
    rounds: Vec<f64>,
}

pub(super) fn run(options: &Options) -> Result<()> {
    let mut gpu = open()?;
    for count in options.particles(&gpu, &[MEDIUM, LARGE], &[10_000]) {
        attempt(format!("the spring step at {count}"), || spring(&mut gpu, count, options));
    }
    for count in options.particles(&gpu, &[MEDIUM], &[10_000]) {
        attempt(format!("the density sum at {count}"), || density(&mut gpu, count, options));
    }
    let long: &[_] =
        if !is_cpu(&gpu) { &[(30, false), (300, false), (2000, false), (2000, true)] } else { &[(20, true)] };
    for &(lines, is_in_loop) in long {
        attempt(format!("compiling {lines} lines"), || compile(&mut gpu, lines, is_in_loop));
    }
    Ok(())
}

fn spring(gpu: &mut Gpu, count: u32, options: &Options) -> Result<()> {
    let particles = Particles::new(gpu, count)?;
    let [slab] = &particles.slabs[..] else { anyhow::bail!("so many particles need several buffers") };
    let mut all = contenders(gpu, || Kernel::glsl(shader!("benches/spring.comp")).compiler(compiler()))?;
    all.iter_mut().try_for_each(|contender| slab.bind(&mut contender.kernel))?;
    take_turns(gpu, &mut all, count, "speed", options)?;
    report(SPRING, &all, count, if count >= LARGE { 1.15 } else { 1.5 });
    Ok(())
}

fn density(gpu: &mut Gpu, count: u32, options: &Options) -> Result<()> {
    let (cloud, mut all) =
        (Cloud::new(gpu, count)?, contenders(gpu, || Kernel::glsl(shader!("benches/density.comp")))?);
    for contender in &mut all {
        cloud.bind(&mut contender.kernel)?;
        contender.time(gpu, count, 1)?;
        cloud.check(gpu)?;
    }
    take_turns(gpu, &mut all, count, "own", options)?;
    report(DENSITY, &all, count, 4.0);
    Ok(())
}

fn contenders(gpu: &Gpu, builder: impl Fn() -> ProgramBuilder<Compute>) -> Result<Vec<Contender>> {
    let contender = |variant| {
        let inspector = Inspector::new(gpu);
        if variant == Variant::ThroughTable {
            inspector.force_method(Method::Table);
        }
        inspector.set_enabled(variant != Variant::Idle);
        let builder = match variant {
            Variant::Plain => builder(),
            Variant::Guarded => builder().inspect(&inspector).guard(&Guard::new(gpu)),
            _ => builder().inspect(&inspector),
        };
        Ok(Contender { variant, kernel: builder.build(gpu)?, inspector, rounds: Vec::new() })
    };
    let all = [Variant::Plain, Variant::Recording, Variant::Guarded, Variant::Idle, Variant::ThroughTable];
    all.into_iter().map(contender).collect()
}

impl Contender {
    fn time(&mut self, gpu: &mut Gpu, count: u32, steps: u32) -> Result<f64> {
        let timing = gpu_time(gpu, |frame| {
            for _ in 0..steps {
                // SAFETY: both shaders return past the count, and their buffers have that many elements.
                unsafe { frame.dispatch(&mut self.kernel, Threads(count)) }?;
                frame.end_step()?;
            }
            Ok(())
        })?;
        Ok(micros(timing.total / steps))
    }
}

/// Times them in turn, so that a drifting clock touches all alike. Then each must have seen every run of `value`.
fn take_turns(
    gpu: &mut Gpu,
    all: &mut [Contender],
    count: u32,
    value: &str,
    options: &Options,
) -> Result<()> {
    warm_up(|| all[0].time(gpu, count, options.steps))?;
    for _ in 0..options.rounds {
        for contender in &mut *all {
            contender.time(gpu, count, 2)?;
            let time = contender.time(gpu, count, options.steps)?;
            contender.rounds.push(time);
        }
    }
    for contender in all.iter().filter(|contender| contender.variant != Variant::Plain) {
        let inspection = contender.inspector.read(gpu)?;
        let mut lines = inspection.files.iter().flat_map(|file| &file.lines);
        let figures =
            lines.find_map(|line| line.value(value)).with_context(|| format!("no line has `{value}`"))?;
        let (found, wanted) =
            ((figures.count, figures.samples().len()), (count.into(), count.min(1024) as usize));
        ensure!(found == wanted, "`{value}` has the count and the samples {found:?}, not {wanted:?}");
    }
    Ok(())
}

fn report(table: &str, all: &[Contender], count: u32, most: f64) {
    for Contender { variant, rounds, .. } in all {
        let (row, targets): (_, &[f64]) = match variant {
            Variant::Plain => ("plain", &[]),
            Variant::Recording => ("recorded at every step", &[most]),
            Variant::Guarded => ("the same, and guarded", &[]),
            Variant::Idle => ("compiled in, but not recording", &[1.05]),
            Variant::ThroughTable => ("recorded as a very long shader is", &[]),
        };
        let baseline = (*variant != Variant::Plain).then(|| median(&all[0].rounds));
        Figure::new(table, row, median(rounds), "µs").at(count).against(baseline).at_most(targets).send();
    }
}

/// Each line assigns a value that the next one needs. `salt` keeps a driver from finding the shader in its cache.
fn long_shader(lines: u32, is_in_loop: bool, salt: u128) -> Source {
    let line = |index: u32| {
        let factor = 1.0 + f64::from((salt % 9973) as u32 + index) * 1e-5;
        match index % 4 {
            0 => format!("float s{index} = sin(x * {factor:?}) + v.y;\n"),
            1 => format!("vec3 v{index} = (v.yzx * {factor:?}) + s{};\n", index - 1),
            2 => format!("v = normalize(v{} + vec3({factor:?}, 0.5, x));\n", index - 1),
            _ => format!("x = dot(v, v{}) * {factor:?};\n", index - 2),
        }
    };
    let (body, start) = (
        (0..lines).map(line).collect::<String>(),
        if is_in_loop { "for (uint k = 0u; k < trips; k++)" } else { "" },
    );
    let text = format!(
        "#version 450\nlayout(local_size_x = 64) in;\nlayout(binding = 0) buffer Results {{ float results[]; }};\n\
         layout(push_constant) uniform Push {{ uint trips; }};\nvoid main() {{\nfloat x = float(gl_GlobalInvocationID.x);\n\
         vec3 v = vec3(x, float(trips), 1.0);\n{start} {{\n{body}}}\nresults[gl_GlobalInvocationID.x] = x;\n}}"
    );
    Source::text("long.comp", text)
}

fn compile(gpu: &mut Gpu, lines: u32, is_in_loop: bool) -> Result<()> {
    let (results, inspector) = (gpu.buffer("results").zero_init::<f32>(64)?, Inspector::new(gpu));
    let mut time = |lines, is_inspected: bool| -> Result<f64> {
        let source = long_shader(lines, is_in_loop, super::now_in_nanos());
        let (start, builder) = (Instant::now(), Kernel::glsl(source));
        let mut kernel = if is_inspected { builder.inspect(&inspector) } else { builder }.build(gpu)?;
        kernel.bind("Results", &results)?.bind("trips", 2_u32)?;
        let mut frame = gpu.frame()?;
        // SAFETY: there is a result for each invocation.
        unsafe { frame.dispatch(&mut kernel, Threads(64)) }?;
        frame.submit()?;
        gpu.wait()?;
        Ok(micros(start.elapsed()) / 1e3)
    };
    // The compiler's tables and the inspector's own pipelines are made once.
    time(4, true)?;
    let (plain, inspected) = (time(lines, false)?, time(lines, true)?);
    let row = format!("{lines} lines{}", if is_in_loop { " in a loop" } else { "" });
    Figure::new(COMPILES, format!("{row}, plain"), plain, "ms").send();
    let targets: &[f64] = if lines == 2000 { &[3.0] } else { &[] };
    Figure::new(COMPILES, format!("{row}, inspected"), inspected, "ms")
        .against(plain)
        .at_most(targets)
        .send();
    Ok(())
}
