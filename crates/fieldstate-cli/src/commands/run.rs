//! `fieldstate run`. All that can fail is tried before the first step, and after it there is one way to the end.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use anyhow::{Context, Result, anyhow};
use field_frame::Gpu;
use field_scene::{Guard, Loader, Scene, Simulation, Unsaved};

use crate::args::Run;
use crate::output::{Journal, Outputs, Record};
use crate::{crash, headless, interrupt, notices, strict, windowed};

/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

pub(crate) fn run(options: &Run, loader: Loader) -> Result<()> {
    interrupt::outlive_file_size_limit()?;
    // What is typed into a shader in the window.
    let typed = Unsaved::default();
    // Neither needs the other, and each is about half of the start-up.
    let (loaded, gpu) = std::thread::scope(|scope| {
        let loading = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, || load(options, loader, &typed));
        let builder = options.device.iter().fold(Gpu::builder(), |builder, name| builder.device(name));
        let gpu = builder.without_warm_up().build();
        (loading.map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic))), gpu)
    });
    let (scene, mut outputs) = loaded.context("cannot start a thread")??;
    let mut gpu = gpu?;
    let allocated = scene.allocate(&gpu)?;
    outputs.prepare(allocated.outline(), &gpu)?;
    interrupt::listen()?;
    if gpu.device().properties().is_cpu() {
        crash::explain();
    }
    // SAFETY: the guard keeps the shaders within their buffers. For one without it, that is its author's promise.
    let mut simulation = unsafe { allocated.start(&mut gpu) }?;
    notices::show_remarks(simulation.take_notices());

    let (mut journal, mut record) = (outputs.open_journal(&mut simulation, &gpu)?, Record::default());
    let simulated = catch_unwind(AssertUnwindSafe(|| {
        simulate(&mut simulation, &mut gpu, (options, &typed), &mut journal, &mut record)
    }));
    let ending = simulated.unwrap_or_else(|_| Err(anyhow!("a fault in Fieldstate itself ended the run")));
    let journal = journal.close(&mut simulation, &mut gpu);
    let outcome = match gpu.device().check() {
        Err(lost) => ending.and(Err(lost.into())),
        Ok(()) => match (ending, outputs.write(&mut simulation, &mut gpu, record, journal)) {
            (Err(ending), Err(files)) => {
                crate::conclude(Err(ending));
                Err(files)
            }
            (ending, written) => ending.and(written),
        },
    };
    let outcome =
        outcome.and_then(|()| if options.strict { strict::verdict(&simulation, &mut gpu) } else { Ok(()) });
    if simulation.editors().any(|(_, editor)| editor.is_pending()) {
        // A driver can compile for minutes, and its exit handlers must not run while it does.
        signal_hook::low_level::exit(crate::conclude(outcome).into());
    }
    outcome
}

fn load<'a>(options: &'a Run, loader: Loader, typed: &Unsaved) -> Result<(Scene, Outputs<'a>)> {
    let loader = options.resume.iter().fold(super::with_settings(loader, &options.set), Loader::resume);
    let loader = loader.allow_changes(options.allow_changes).restart_stats(options.restart_stats);
    let loader = options.inspect.iter().fold(loader, Loader::inspect);
    let loader = options.probe.iter().fold(loader, Loader::probe);
    let loader = options.capture.iter().map(|(value, _)| value).fold(loader, Loader::capture);
    let loader = options.follow.into_iter().fold(loader, Loader::follow);

    let guard = (!options.no_guard).then(|| Guard::builder().origins(options.origins).races(options.races));
    let mut scene = loader.guard(guard).watch_grids(options.strict).unsaved(typed).load(&options.scene)?;
    let outputs = Outputs::check(options, scene.outline())?;
    notices::show_remarks(scene.take_notices());
    for (name, value) in &options.knob {
        scene.set_knob_lanes(name, value).context("--knob")?;
    }
    Ok((scene, outputs))
}

fn simulate(
    simulation: &mut Simulation,
    gpu: &mut Gpu,
    (options, typed): (&Run, &Unsaved),
    journal: &mut Journal<'_>,
    record: &mut Record,
) -> Result<()> {
    match if options.headless { None } else { windowed::run(simulation, gpu, options, typed, journal)? } {
        Some((shown, ending)) => {
            *record = shown;
            ending
        }
        None => headless::run(simulation, gpu, options, journal, record),
    }
}
