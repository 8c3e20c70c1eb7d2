//! What a checkpoint of a scene holds, and under which names.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use field_checkpoint::{CheckpointFile, CheckpointWriter, Identity, Scalar, write_atomically};
use field_core::Diagnostic;
use field_frame::Gpu;
use field_slot::Modules;

use super::{Simulation, images};
use crate::file::Stored;
use crate::instruments::SceneStats;
use crate::plan::SceneClock;
use crate::plan::addresses::{Moved, Relocation};
use crate::{Error, Notice, Outline, Result, Setting};

/// It is there only if the last step stopped between two of its passes.
const UNFINISHED: &str = "run/unfinished-step";
/// It is there only if the stats know which smoothed values the draws ask for.
const ASKED: &str = "run/draws-have-asked";

fn knob_key(name: &str) -> String {
    format!("knobs/{}", name.escape_debug())
}

/// It is there only for a pass that has not run once a step.
fn serial_key(pass: &str) -> String {
    format!("serials/{pass}")
}

fn address_key(half: &str) -> String {
    format!("addresses/{half}")
}

/// A checkpoint to go on from, and how.
pub(crate) struct Resumption {
    pub(crate) checkpoint: CheckpointFile,
    pub(crate) path: PathBuf,
    pub(crate) allow_changes: bool,
    pub(crate) restart_stats: bool,
    /// The knobs that the host has set, and that so keep their values.
    pub(crate) given_knobs: Vec<String>,
}

impl Resumption {
    /// The part of resuming that needs no device. It gives the clock to go on with.
    pub(crate) fn check(&mut self, outline: &Outline, notices: &mut Vec<Notice>) -> Result<SceneClock> {
        let (identity, stored) = (outline.identity(), self.checkpoint.identity());
        if let Err(changes) = stored.check(&identity) {
            // Totals that begin again need none in the checkpoint.
            let restarted = outline.stats().filter(|_| self.restart_stats);
            let fits_without_totals =
                restarted.is_some_and(|stats| stored.check(&stats.identify_as(identity, false)).is_ok());
            if !self.allow_changes && !fits_without_totals {
                let remedy =
                    Setting::AllowChanges.when("if the buffers are the same and the changes are meant");
                return Err(Error::unresumable(format_args!("{}: {changes}", self.path.display()), remedy));
            }
            notices.push(Notice::note(changes, None));
        }
        if self.checkpoint.contains(UNFINISHED) && !self.allow_changes {
            let remedy = Setting::AllowChanges.when("to go on all the same");
            return Err(Error::unresumable("an error stopped the checkpoint's last step part-way", remedy));
        }
        SceneClock::resumed(&mut self.checkpoint, outline.file.params.dt(), self.allow_changes, notices)
    }
}

impl Simulation {
    /// Writes all that the next step depends on, atomically. [`Loader::resume`](crate::Loader::resume) goes on from it.
    pub fn checkpoint(&self, gpu: &mut Gpu, path: impl AsRef<Path>) -> Result<()> {
        let mut failure = None;
        let written = write_atomically(path, |out| match self.export_checkpoint(gpu, out) {
            Ok(()) => Ok(()),
            Err(Error::Io(error)) => Err(error),
            Err(other) => Err(io::Error::other(failure.insert(other).to_string())),
        });
        written.map_err(|error| failure.unwrap_or(error.into()))
    }

    /// As [`checkpoint`](Self::checkpoint), to any writer. Buffers go in pieces.
    pub fn export_checkpoint(&self, gpu: &mut Gpu, out: &mut dyn Write) -> Result<()> {
        let steps = gpu.steps();
        let mut to = CheckpointWriter::new(out, &self.identity(), steps)?;
        for (buffer, spec) in self.world.buffers.iter().zip(self.outline.buffers()) {
            for (name, half) in buffer.halves.named(&spec.name) {
                buffer.save_half(spec, (&name, half), &mut to, gpu)?;
                if self.outline.address_use.is_any() {
                    to.numbers(&address_key(&name), Scalar::U64, &[], half.address().to_le_bytes().into())?;
                }
            }
        }
        for (halves, spec) in self.world.images.iter().zip(self.outline.images()) {
            for (name, half) in halves.named(&spec.name) {
                images::write_npy(spec, half, gpu, to.entry(&name)?)?;
            }
        }
        self.save_slots(&mut to)?;
        for knob in self.knobs() {
            let shape = Vec::from_iter(Some(knob.lane_count() as u64).filter(|&lanes| lanes > 1));
            to.numbers(
                &knob_key(knob.name()),
                Scalar::F64,
                &shape,
                bytemuck::cast_slice(&knob.lanes()).to_vec(),
            )?;
        }
        for program in self.outline.script.step.programs() {
            let (key, serial) =
                (serial_key(&self.outline.programs[program].spec.label), self.programs[program].serial());
            if serial != steps {
                to.numbers(&key, Scalar::U64, &[], serial.to_le_bytes().into())?;
            }
        }
        self.world.values.clock().save(&mut to)?;
        self.instruments.0.iter().try_for_each(|instrument| instrument.save(&mut to, gpu))?;
        self.save_faults(&mut to, gpu)?;
        if self.draws_had_asked && self.outline.draws_ask_for_smoothing() {
            to.text(ASKED, "")?;
        }
        if self.is_torn {
            to.text(UNFINISHED, "an error stopped the last step part-way")?;
        }
        Ok(to.finish()?)
    }

    /// The code that a program last ran. A saved shader that no pass has run yet is not it.
    pub(super) fn code_run_by(&self, program: usize) -> Modules {
        let in_use = || self.programs[program].editor().map(|editor| editor.modules_in_use());
        self.set_up_with
            .get(&program)
            .cloned()
            .or_else(in_use)
            .unwrap_or_else(|| self.outline.programs[program].modules.clone())
    }

    pub(super) fn identity(&self) -> Identity {
        self.outline.identity_with(|program| self.code_run_by(program))
    }

    pub(super) fn resume(&mut self, from: &mut Resumption, gpu: &mut Gpu) -> Result<()> {
        let mut notices = Vec::new();
        self.restore_buffers(from, gpu, &mut notices)?;
        for (halves, spec) in self.world.images.iter().zip(self.outline.images()) {
            for (name, half) in halves.named(&spec.name) {
                notices.extend(
                    images::restore_half(spec, (&name, half), &mut from.checkpoint, gpu)?.map(Notice::from),
                );
            }
        }
        self.restore_slots(from, &mut notices)?;
        // A slot that was set from the checkpoint has a note of its own.
        self.unheard_reports();
        let mut differences = self.restore_knobs(from, &mut notices)?;
        gpu.set_steps(from.checkpoint.step());
        for program in self.outline.script.step.programs() {
            let key = serial_key(&self.outline.programs[program].spec.label);
            let stored =
                from.checkpoint.contains(&key).then(|| from.checkpoint.whole_number(&key)).transpose()?;
            self.programs[program].set_serial(stored.unwrap_or(gpu.steps()));
        }
        self.instruments.0.iter().try_for_each(|instrument| instrument.restore(from, &mut notices))?;
        self.restore_faults(&mut from.checkpoint, from.allow_changes)?;
        if from.checkpoint.identity().check(&self.identity()).is_err() {
            differences.push("of the scene as it was".into());
        }
        if !differences.is_empty() && self.has_totals() {
            let mixed = format!("the accumulated statistics include steps {}", differences.join(" and "));
            notices.push(Notice::note(mixed, SceneStats::RESTART));
        }
        self.notices.extend(notices);
        (self.is_resumed, self.draws_had_asked) = (true, from.checkpoint.contains(ASKED));
        Ok(())
    }

    /// Returns how the checkpoint's steps differ from those to come.
    fn restore_knobs(&self, from: &mut Resumption, notices: &mut Vec<Notice>) -> Result<Vec<String>> {
        let mut differences = Vec::new();
        for knob in self.knobs() {
            let (name, key, own) = (knob.name(), knob_key(knob.name()), knob.to_string());
            let is_stored = from.checkpoint.contains(&key);
            let mut stored = || {
                Ok::<Vec<f64>, Error>(bytemuck::pod_collect_to_vec(
                    from.checkpoint.array(&key, Scalar::F64)?.bytes(),
                ))
            };
            if from.given_knobs.iter().any(|given| given == name) {
                let old = stored().ok().filter(|old| *old != knob.lanes());
                differences.extend(old.map(|old| format!("at {name} = {}", knob.text_of(&old))));
            } else if is_stored {
                knob.set_lanes(&stored()?).map_err(|why| {
                    Error::invalid(format_args!("the checkpoint's `{key}` does not fit: {why}"))
                })?;
                let value = knob.to_string();
                let note = format_args!("the knob `{name}` is {value} as in the checkpoint, not {own}");
                notices.extend(
                    (value != own).then(|| Notice::note(note, Setting::Knob.when("for another value"))),
                );
            }
        }
        Ok(differences)
    }

    fn restore_buffers(&self, from: &mut Resumption, gpu: &mut Gpu, notices: &mut Vec<Notice>) -> Result<()> {
        let (outline, checkpoint) = (&*self.outline, &mut from.checkpoint);
        let buffers = || self.world.buffers.iter().zip(outline.buffers());
        let mut moved = Vec::new();
        for (name, half) in buffers().flat_map(|(buffer, spec)| buffer.halves.named(&spec.name)) {
            if checkpoint.contains(&address_key(&name)) {
                let start = checkpoint.whole_number(&address_key(&name))?;
                moved.push(Moved {
                    name,
                    was: start..start.saturating_add(half.bytes()),
                    now: Some(half.address()),
                });
            }
        }
        for (index, (buffer, spec)) in buffers().enumerate() {
            let setups = outline.script.setup.programs().map(|pass| &outline.programs[pass]);
            let setups: Vec<_> = setups
                .filter(|plan| [true, false].into_iter().any(|it| plan.may_change(Stored::Buffer(index), it)))
                .collect();
            for (name, half) in buffer.halves.named(&spec.name) {
                let mut relocation = Relocation::new(&outline.address_use, index, &moved);
                if spec.lane() != Scalar::F32 && setups.iter().any(|plan| plan.exposes_addresses) {
                    relocation.suspect_numbers_like(half.address());
                }
                let has_work = relocation.has_work();
                let amend = &mut |first, words: &mut [u32]| relocation.amend(first, words);
                let amend = has_work.then_some(amend as _);
                notices.extend(
                    buffer.restore_half(spec, (&name, half), checkpoint, gpu, amend)?.map(Notice::from),
                );
                let why = match relocation.stale {
                    Some((offset, Some(target))) => format!(
                        "at byte {offset}, `{name}` holds an address within `{target}`, which lies elsewhere in this run; \
                         only an address that the buffer's block declares as a reference is moved along"
                    ),
                    // Addresses that no setup pass can have stored are most likely stored again at each step.
                    Some((offset, None)) if !setups.is_empty() => format!(
                        "at byte {offset}, `{name}` holds an address, and the checkpoint does not say where it led"
                    ),
                    _ => continue,
                };
                if !from.allow_changes {
                    return Err(Error::unresumable(
                        why,
                        Setting::AllowChanges.when("if no shader follows it before storing it again"),
                    ));
                }
                notices.push(Diagnostic::warning(why).into());
            }
        }
        Ok(())
    }
}
