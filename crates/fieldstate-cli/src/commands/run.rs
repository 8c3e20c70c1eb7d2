//! `fieldstate run`: everything that can fail is tried before the first step.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use field_checkpoint::Checkpoint;
use field_frame::Gpu;

use crate::args::Run;
use crate::runner::{Plan, Runner};
use crate::scene::Scene;
use crate::{crash, headless, interrupt, output, terminal, windowed};

pub(crate) fn run(options: &Run) -> Result<()> {
    let plan = Plan::new(Scene::load(&options.scene)?.into())?;
    output::check(options, &plan)?;
    plan.warnings.iter().for_each(terminal::say);
    let checkpoint =
        options.resume.as_deref().map(|path| load(path, &plan, options.allow_changes)).transpose()?;

    let builder = options.device.iter().fold(Gpu::builder(), |builder, name| builder.device(name));
    let mut gpu = builder.build()?;
    let mut runner = Runner::new(plan, &gpu)?;
    let target = output::target(options, runner.scene(), &gpu)?;
    interrupt::listen()?;
    if gpu.device().properties().is_cpu() {
        crash::explain();
    }
    if let Some(checkpoint) = checkpoint {
        runner.resume(&checkpoint, options, &mut gpu)?;
    }
    for (name, value) in &options.knob {
        runner.knob(name).and_then(|knob| knob.set(*value)).context("--knob")?;
    }
    if options.resume.is_none() {
        runner.start(&mut gpu)?;
    }

    let shown = if options.headless { None } else { windowed::run(&mut runner, &mut gpu, options)? };
    let (record, ending) = match shown {
        Some(shown) => shown,
        None => (headless::run(&mut runner, &mut gpu, options)?, Ok(())),
    };
    let written = output::write(options, &mut runner, &mut gpu, target, record);
    match (ending, written) {
        (Err(window), Err(files)) => Err(anyhow!("{window:#}\n{files:#}")),
        (ending, written) => ending.and(written),
    }
}

fn load(path: &Path, plan: &Plan, allow_changes: bool) -> Result<Checkpoint> {
    let checkpoint = Checkpoint::load(path).context("cannot resume")?;
    match checkpoint.identity().check(&plan.identity()?) {
        Ok(()) => {}
        Err(changes) if allow_changes => terminal::say(format_args!("note: {changes}")),
        Err(changes) => {
            let advice = "If the buffers are the same and the changes are meant, add --allow-changes.";
            return Err(anyhow!("cannot resume from {}: {changes}\n{advice}", path.display()));
        }
    }
    Ok(checkpoint)
}
