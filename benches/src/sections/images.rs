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
use crate::plain_fade::{PlainFade, Settings};
use crate::report::{Figure, attempt};

const PASS: &str =
    "A pass with a uniform block and two images of this many rgba32f texels, against plain ash";
const RECORDING: &str = "CPU cost of recording a pass with a uniform block and two images";

const WORKGROUP_SIDE: u32 = 16;
const CHANNELS: usize = 4;
/// With these, each step moves a row by one texel and adds exactly 1 to it.
const SETTINGS: Settings = Settings { shift: [1, 0], kept: 1.0, added: 1.0, step: 0 };

enum Fade {
    PlainAsh(Box<PlainFade>),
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
    let (mut all, mut rounds) = (contenders(gpu, side)?, [const { Vec::new() }; 5]);
    warm_up(|| gpu_time(gpu, |frame| all[0].record(frame, options.steps)))?;
    for _ in 0..options.rounds {
        for (contender, rounds) in all.iter_mut().zip(&mut rounds) {
            let timing = gpu_time(gpu, |frame| contender.record(frame, options.steps))?;
            rounds.push(micros(timing.total) / f64::from(options.steps));
        }
    }
    let mut yardstick = 0.0;
    for (contender, rounds) in all.iter_mut().zip(&rounds) {
        contender.check(gpu)?;
        let figure = Figure::new(PASS, contender.row, median(rounds), "µs").at(side * side);
        if contender.is_plain() {
            yardstick = median(rounds);
            figure.send();
        } else {
            figure.against(Some(yardstick)).at_most(&[1.03]).send();
        }
    }
    Ok(())
}

fn recording(gpu: &mut Gpu) -> Result<()> {
    let steps = if is_cpu(gpu) { 20 } else { 200 };
    for mut contender in contenders(gpu, WORKGROUP_SIDE)? {
        let mut cost = || recording_cost(gpu, |frame| contender.record(frame, steps));
        let time = median_micros(|| Ok(cost()?.0))? / f64::from(steps);
        let made = cost()?.1 as f64 / f64::from(steps);
        contender.check(gpu)?;
        let (row, target) =
            (contender.row, |target| Vec::from_iter((!contender.is_plain()).then_some(target)));
        Figure::new(RECORDING, row, time, "µs").at_most(&target(3.0)).send();
        Figure::new(RECORDING, format!("{row}: heap"), made, "allocations").at_most(&target(0.0)).send();
    }
    Ok(())
}

/// They share their images. Each yardstick comes before the rows that are measured against it.
fn contenders(gpu: &mut Gpu, side: u32) -> Result<[Contender; 5]> {
    let (source, sampler) =
        (shader!("benches/fade.comp"), Sampler { filter: Filter::Nearest, wrap: Wrap::Repeat });
    // A device compresses an image of one colour, which would flatter every row.
    let noise = Vec::from_iter(
        (0..CHANNELS as u32 * side * side).map(|index| (index.wrapping_mul(0x9E37_79B9) >> 12) as f32),
    );
    let images = PingPong::try_from_fn(|| {
        gpu.image("trail", [side, side], Format::Rgba32f).sampler(sampler).filled(&noise)
    })?;
    // The read also sends the uploads, which the plain loop knows nothing of.
    images.newest_after(0).read::<f32>(gpu, ..1)?;
    let spirv = Compiler::new().compile(&source, Stage::Compute)?;
    let plain = |has_changing_block: bool| -> Result<_> {
        // SAFETY: these are the shader's words.
        let plain = unsafe { PlainFade::new(gpu, spirv.words(), SETTINGS, has_changing_block, &images) }?;
        Ok(Fade::PlainAsh(plain.into()))
    };
    let library = |guard: Option<Guard>, has_changing_block: bool| -> Result<_> {
        let mut kernel = guard
            .iter()
            .fold(Kernel::glsl(source.clone()), |builder, guard| builder.guard(guard))
            .build(gpu)?;
        kernel
            .bind("shift", SETTINGS.shift)?
            .bind("kept", SETTINGS.kept)?
            .bind_with("added", |_| SETTINGS.added)?;
        kernel.bind_with("step", move |step| if has_changing_block { step as u32 } else { 0 })?;
        kernel.bind_with("last", images.previous())?.bind_with("next", images.current())?;
        Ok(Fade::Library(kernel.into()))
    };
    let all = [
        ("plain ash loop", plain(false)?),
        ("bare", library(None, false)?),
        ("default guard", library(Some(Guard::new(gpu)), false)?),
        ("a changing block, plain ash loop", plain(true)?),
        ("a changing block, bare", library(None, true)?),
    ];
    Ok(all.map(|(row, fade)| Contender { row, fade, side, images: images.clone() }))
}

impl Contender {
    fn is_plain(&self) -> bool {
        matches!(self.fade, Fade::PlainAsh(_))
    }

    fn record(&mut self, frame: &mut Frame<'_>, steps: u32) -> Result<()> {
        if let Fade::PlainAsh(plain) = &mut self.fade {
            let steps = frame.step()..frame.step() + u64::from(steps);
            // SAFETY: a frame's commands are recording, each frame here is waited for, and this holds the images.
            unsafe { plain.record(frame.recorder().commands(), self.side.div_ceil(WORKGROUP_SIDE), steps) }?;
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
        let expected = before.into_iter().map(|value| value + 3.0 * SETTINGS.added);
        ensure!(last_row(self, gpu)?.into_iter().eq(expected), "with {}, the image is wrong", self.row);
        Ok(())
    }
}
