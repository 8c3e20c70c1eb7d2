//! `fieldstate run`. All that can fail is tried before the first step, and after it there is one way to the end.

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Context, Result, anyhow};
use field_checkpoint::CheckpointFile;
use field_frame::Gpu;

use crate::args::Run;
use crate::output::{Outputs, Record};
use crate::runner::{Plan, Runner};
use crate::scene::Scene;
use crate::{crash, headless, interrupt, terminal, windowed};

pub(crate) fn run(options: &Run) -> Result<()> {
    interrupt::outlive_file_size_limit()?;
    let checkpoint = options.resume.as_ref().map(CheckpointFile::open).transpose();
    let mut checkpoint = checkpoint.context("cannot resume")?;
    let scene = Scene::load(&options.scene, checkpoint.as_ref())?;
    let mut plan =
        Plan::new(scene.into(), super::compiler()?, checkpoint.as_mut().filter(|_| !options.allow_changes))?;
    let mut outputs = Outputs::check(options, &plan)?;
    plan.warnings.iter().for_each(terminal::say);
    checkpoint.iter_mut().try_for_each(|checkpoint| plan.resume(checkpoint, options))?;

    let builder = options.device.iter().fold(Gpu::builder(), |builder, name| builder.device(name));
    let mut gpu = builder.without_warm_up().build()?;
    let mut runner = Runner::new(plan, &gpu)?;
    outputs.prepare(&runner, &gpu)?;
    interrupt::listen()?;
    if gpu.device().properties().is_cpu() {
        crash::explain();
    }
    if let Some(mut checkpoint) = checkpoint {
        runner.resume(&mut checkpoint, options, &mut gpu)?;
    }
    for (name, value) in &options.knob {
        runner.knob(name).and_then(|knob| knob.set(*value)).context("--knob")?;
    }
    if options.resume.is_none() {
        runner.start(&mut gpu)?;
    }

    let mut record = Record::default();
    let simulated = catch_unwind(AssertUnwindSafe(|| simulate(&mut runner, &mut gpu, options, &mut record)));
    let ending = simulated.unwrap_or_else(|_| Err(anyhow!("a fault in Fieldstate itself ended the run")));
    let outcome = match gpu.device().check() {
        Err(lost) => ending.and(Err(lost.into())),
        Ok(()) => match (ending, outputs.write(&mut runner, &mut gpu, record)) {
            (Err(ending), Err(files)) => Err(anyhow!("{ending:#}\n{files:#}")),
            (ending, written) => ending.and(written),
        },
    };
    if runner.editors().any(|(_, editor)| editor.is_pending()) {
        // A driver can compile for minutes, and its exit handlers must not run while it does.
        signal_hook::low_level::exit(crate::conclude(outcome).into());
    }
    outcome
}

fn simulate(runner: &mut Runner, gpu: &mut Gpu, options: &Run, record: &mut Record) -> Result<()> {
    match if options.headless { None } else { windowed::run(runner, gpu, options)? } {
        Some((shown, ending)) => {
            *record = shown;
            ending
        }
        None => headless::run(runner, gpu, options, record),
    }
}
