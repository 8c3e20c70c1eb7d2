//! A pass with a uniform block and two images.

use anyhow::{Result, ensure};
use field_core::{Filter, Format, Sampler, Wrap};
use field_frame::{Frame, Gpu, Kernel, Threads};
use field_glsl::{Compiler, Stage};
use field_guard::Guard;
use field_memory::Image;
use field_pingpong::PingPong;

use super::{Options, open};

use crate::measure::{gpu_time, is_cpu, median, median_micros, micros, recording_cost, warm_up};
use crate::plain_fade::PlainFade;
use crate::report::{Figure, attempt};

const PASS: &str =
    "A pass with a uniform block and two images of this many rgba32f texels, against plain ash";
const RECORDING: &str = "CPU cost of recording a pass with a uniform block and two images";

const WORKGROUP_SIDE: u32 = 16;
const CHANNELS: usize = 4;
/// With these, each step moves a row by one texel and adds exactly 1 to it.
const SHIFT: [i32; 2] = [1, 0];
const KEPT: f32 = 1.0;
const ADDED: f32 = 1.0;

enum Fade {
    PlainAsh(PlainFade),
    Library(Box<Kernel>),
}

struct Contender {
    row: &'static str,
    fade: Fade,
    side: u32,
    images: PingPong<Image>,
}

pub(super) fn run(options: &Options) -> Result<()> {
    let mut gpu = open()?;
    for &side in if is_cpu(&gpu) { &[128][..] } else { &[256, 1024, 4096] } {
        attempt(format!("the pass at {side} × {side}"), || pass(&mut gpu, side, options));
    }
    attempt("recording", || recording(&mut gpu));
    Ok(())
}

fn pass(gpu: &mut Gpu, side: u32, options: &Options) -> Result<()> {
    let (mut all, mut rounds) = (contenders(gpu, side)?, [const { Vec::new() }; 4]);
    warm_up(|| gpu_time(gpu, |frame| all[0].record(frame, options.steps)))?;
    for _ in 0..options.rounds {
        for (contender, rounds) in all.iter_mut().zip(&mut rounds) {
            let timing = gpu_time(gpu, |frame| contender.record(frame, options.steps))?;
            rounds.push(micros(timing.total) / f64::from(options.steps));
        }
    }
    for (index, contender) in all.iter_mut().enumerate() {
        contender.check(gpu)?;
        let figure = Figure::new(PASS, contender.row, median(&rounds[index]), "µs").at(side * side);
        figure
            .against((index > 0).then(|| median(&rounds[0])))
            .at_most(if matches!(index, 1 | 2) { &[1.03] } else { &[] })
            .send();
    }
    Ok(())
}

fn recording(gpu: &mut Gpu) -> Result<()> {
    let steps = if is_cpu(gpu) { 20 } else { 200 };
    for (index, mut contender) in contenders(gpu, WORKGROUP_SIDE)?.into_iter().enumerate() {
        let mut cost = || recording_cost(gpu, |frame| contender.record(frame, steps));
        let time = median_micros(|| Ok(cost()?.0))? / f64::from(steps);
        let made = cost()?.1 as f64 / f64::from(steps);
        contender.check(gpu)?;
        let (row, target) = (contender.row, |target| Vec::from_iter((index > 0).then_some(target)));
        Figure::new(RECORDING, row, time, "µs").at_most(&target(3.0)).send();
        Figure::new(RECORDING, format!("{row}: heap"), made, "allocations").at_most(&target(0.0)).send();
    }
    Ok(())
}

/// They share their images. The yardstick comes first.
fn contenders(gpu: &mut Gpu, side: u32) -> Result<[Contender; 4]> {
    let (source, sampler) =
        (shader!("benches/fade.comp"), Sampler { filter: Filter::Nearest, wrap: Wrap::Repeat });
    // A device compresses an image of one colour, which would flatter every row.
    let noise = Vec::from_iter(
        (0..CHANNELS as u32 * side * side).map(|index| (index.wrapping_mul(0x9E37_79B9) >> 12) as f32),
    );
    let images = PingPong::try_from_fn(|| {
        gpu.image("trail", [side, side], Format::Rgba32f).sampler(sampler).filled(&noise)
    })?;
    let settings = [SHIFT[0].cast_unsigned(), SHIFT[1].cast_unsigned(), KEPT.to_bits(), ADDED.to_bits(), 0];
    let settings = gpu.buffer("settings").write_once(&settings)?;
    // The read also sends the uploads, which the plain loop knows nothing of.
    settings.read(gpu, ..)?;
    let spirv = Compiler::new().compile(&source, Stage::Compute)?;
    // SAFETY: these are the shader's words and its block.
    let plain = Fade::PlainAsh(unsafe { PlainFade::new(gpu, spirv.words(), settings, &images) }?);

    let library = |guard: Option<Guard>, has_changing_block: bool| -> Result<_> {
        let mut kernel = guard
            .iter()
            .fold(Kernel::glsl(source.clone()), |builder, guard| builder.guard(guard))
            .build(gpu)?;
        kernel.bind("shift", SHIFT)?.bind("kept", KEPT)?.bind_with("added", |_| ADDED)?;
        kernel.bind_with("step", move |step| if has_changing_block { step as u32 } else { 0 })?;
        kernel.bind_with("last", images.previous())?.bind_with("next", images.current())?;
        Ok(Fade::Library(kernel.into()))
    };
    let all = [
        ("plain ash loop", plain),
        ("bare", library(None, false)?),
        ("bare, with a block that changes at every step", library(None, true)?),
        ("default guard", library(Some(Guard::new(gpu)), false)?),
    ];
    Ok(all.map(|(row, fade)| Contender { row, fade, side, images: images.clone() }))
}

impl Contender {
    fn record(&mut self, frame: &mut Frame<'_>, steps: u32) -> Result<()> {
        if let Fade::PlainAsh(plain) = &self.fade {
            let steps = frame.step()..frame.step() + u64::from(steps);
            // SAFETY: a frame's commands are recording, and this holds the images.
            unsafe { plain.record(frame.recorder().commands(), self.side.div_ceil(WORKGROUP_SIDE), steps) };
        }
        for _ in 0..steps {
            if let Fade::Library(kernel) = &mut self.fade {
                // SAFETY: the shader returns past the image's edge.
                unsafe { frame.dispatch(kernel, Threads([self.side; 2])) }?;
            }
            frame.end_step()?;
        }
        Ok(())
    }

    /// Fails unless three steps move the last row by three texels and add 3 to it.
    fn check(&mut self, gpu: &mut Gpu) -> Result<()> {
        let last_row = |this: &Self, gpu: &mut Gpu| {
            this.images.newest_after(gpu.steps()).read::<f32>(gpu, this.side as usize - 1..)
        };
        let mut before = last_row(self, gpu)?;
        before.rotate_left(3 * CHANNELS);
        gpu_time(gpu, |frame| self.record(frame, 3))?;
        let expected = before.into_iter().map(|value| value + 3.0 * ADDED);
        ensure!(last_row(self, gpu)?.into_iter().eq(expected), "with {}, the image is wrong", self.row);
        Ok(())
    }
}
