//! The slots and reloads of a program that was made from source files.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use field_core::{Error, Result};
use field_guard::{Guard, Texts};
use field_inspect::{Inspector, Selection};
use field_push::Bindings;
use field_slot::{Editor, Group, Live, MemberId, PreparedShader, Slot};
use parking_lot::Mutex;

use crate::guarding::Guarding;
use crate::inspecting::{own_part, sources_of};
use crate::pipeline::{Blueprint, Pipeline};
use crate::program::Current;
use crate::steps::{Phase, StepCounter};
use crate::{Gpu, Grid, Program, descriptors};

type Built = (Pipeline, Bindings);

/// All the programs of one [`Gpu`] that were made from a [`Source`](field_glsl::Source). A save reaches them together.
#[derive(Default)]
pub(crate) struct LivePrograms {
    group: Group<Built>,
    peers: Mutex<HashMap<MemberId, Arc<Peer>>>,
}

/// A program as the others see it.
struct Peer {
    current: Arc<Mutex<Current>>,
    /// The step in which it last took edits, which is the last one that it ran in.
    polled_in: AtomicU64,
}

pub(crate) struct LivePart {
    live: Live<Built>,
    own: Arc<Peer>,
    all: Arc<LivePrograms>,
    /// Its guard, with the texts that the guard last heard of.
    guard: Option<(Guard, Texts)>,
    watched: Option<WatchedSelection>,
}

/// An inspector's selection, as far as the program has followed it.
struct WatchedSelection {
    inspector: Inspector,
    revision: u64,
    /// The part that the newest pipeline was made for.
    made_for: Arc<Mutex<Selection>>,
}

impl LivePart {
    pub(crate) fn start(
        shader: PreparedShader,
        blueprint: Blueprint,
        gpu: &Gpu,
    ) -> Result<(Self, Arc<Mutex<Current>>)> {
        let (device, all) = (gpu.device().clone(), gpu.live_programs.clone());
        let guard = blueprint.guard.as_ref().map(|choice| (choice.guard.clone(), shader.modules().texts()));
        let made_for = Arc::<Mutex<Selection>>::default();
        let watched = blueprint.inspector.clone().map(|inspector| WatchedSelection {
            revision: inspector.revision(),
            inspector,
            made_for: made_for.clone(),
        });
        let (live, built) = shader.start_in(&all.group, gpu.memory(), move |modules| {
            let sources = sources_of(modules);
            blueprint
                .inspector
                .iter()
                .for_each(|inspector| *made_for.lock() = own_part(inspector, modules.prepared()));
            // SAFETY: the code comes from a compiler or has been validated, and our own passes keep it valid.
            let (pipeline, mut bindings) =
                unsafe { blueprint.build(&device, modules.prepared(), modules.constants(), sources) }?;
            bindings.set_slot_names(modules.slots());
            Ok((pipeline, bindings))
        })?;
        let current = Current::new(built);
        let own = Arc::new(Peer { current: current.clone(), polled_in: 0.into() });
        all.peers.lock().insert(live.id(), own.clone());
        Ok((Self { live, own, all, guard, watched }, current))
    }

    /// An edit of a slot's numbers changes a text and leaves the pipeline, so this follows every edit.
    fn tell_of_edits(&mut self) {
        let modules = self.live.editor().modules_in_use();
        if let Some(inspected) = &self.own.current.lock().pipeline.inspected {
            inspected.set_sources(sources_of(&modules));
        }
        let Some((guard, known)) = &mut self.guard else { return };
        let texts = modules.texts();
        guard.follow_edit(known, &texts);
        if let Guarding::Guarded(checks) = &mut self.own.current.lock().pipeline.guarding {
            checks.program.set_texts(texts.clone(), modules.moved_lines());
        }
        *known = texts;
    }
}

impl Drop for LivePart {
    fn drop(&mut self) {
        self.all.peers.lock().remove(&self.live.id());
    }
}

impl LivePrograms {
    /// Gives each program its new pipeline, or none if one would make a pass fail. `next` is the dispatch that follows.
    fn adopt(
        &self,
        built: Vec<(MemberId, Built)>,
        next: Option<(MemberId, &Grid)>,
    ) -> Result<(), (MemberId, Error)> {
        let peers = self.peers.lock();
        let mut moves = Vec::new();
        for (id, (pipeline, bindings)) in built {
            let Some(peer) = peers.get(&id) else { continue };
            let current = peer.current.lock();
            let (device, mut demand) = (&pipeline.layout.device, current.demand);
            // A size that the old pipeline cannot run either is no fault of the edit.
            let can_run = |grid: &Grid| grid.launch("", current.pipeline.group, device).is_ok();
            next.into_iter()
                .filter(|&(of, grid)| of == id && can_run(grid))
                .for_each(|(_, grid)| demand.note(grid));
            let planned = (demand.check(pipeline.group, device)).and_then(|()| {
                current.bindings.plan_move(bindings, |moved| descriptors::check(device, moved))
            });
            moves.push((planned.map_err(|why| (id, why))?, pipeline, current));
        }
        for (planned, pipeline, mut current) in moves {
            current.bindings.finish_move(planned);
            current.pipeline = pipeline;
            current.pipelines_replaced += 1;
        }
        Ok(())
    }
}

pub(crate) fn no_slots(program: &str, slot: &str) -> Error {
    Error::Binding(format!("{program} was made from SPIR-V, so it has no slot `{}`", slot.escape_debug()))
}

impl<K> Program<K> {
    /// The slot `{{ stack.auto.NAME }}`. What it is set to takes effect between steps.
    pub fn slot(&self, name: &str) -> Result<Slot> {
        self.editor().ok_or_else(|| no_slots(&self.name, name))?.slot(name)
    }

    /// The handle that lists the slots, reloads the shader and has its report. A program made from SPIR-V has none.
    ///
    /// After a reload, bindings follow their names. One that they or the sizes of its dispatches no longer fit is
    /// refused, and the report says why.
    pub fn editor(&self) -> Option<&Editor> {
        self.live.as_ref().map(|part| part.live.editor())
    }

    /// Begins a new pipeline in the background, if its inspector's selection has changed in a way that concerns it. Its next
    /// run would do so too. Its editor can then be waited for.
    pub fn follow_selection(&mut self) {
        let Some(LivePart { live, watched: Some(watched), .. }) = &mut self.live else { return };
        let revision = watched.inspector.revision();
        if std::mem::replace(&mut watched.revision, revision) != revision {
            let wanted = own_part(&watched.inspector, live.editor().modules().prepared());
            // One that is being made may have read the selection just before it changed.
            if *watched.made_for.lock() != wanted || live.editor().is_pending() {
                live.editor().remake();
            }
        }
    }

    /// Takes a new pipeline or new numbers before a pass in `phase`, unless a program that they would change has already
    /// run in that step. `grid` is the size of the dispatch that follows.
    pub(crate) fn take_edits(
        &mut self,
        steps: &StepCounter,
        phase: Phase,
        grid: Option<&Grid>,
    ) -> Result<()> {
        self.follow_selection();
        let Some(part) = &mut self.live else { return Ok(()) };
        let LivePart { live, own, all, .. } = part;
        let (step, under_way) = steps.joined_by(phase);
        let has_run = |peer: &Peer| under_way && peer.polled_in.load(Relaxed) == step;
        if !has_run(own) {
            let next = grid.map(|grid| (live.id(), grid));
            // A program that is still being built has no place here yet.
            let is_due = |id| all.peers.lock().get(&id).is_some_and(|peer| !has_run(peer));
            let mut has_changed = false;
            live.poll_group(is_due, |built| all.adopt(built, next).inspect(|()| has_changed = true))?;
            own.polled_in.store(step, Relaxed);
            if has_changed {
                part.tell_of_edits();
            }
        }
        Ok(())
    }
}
