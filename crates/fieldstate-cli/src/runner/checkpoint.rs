//! What a checkpoint of a scene holds, and under which names.

use std::io::Write;

use anyhow::{Context, Result, anyhow, ensure};
use field_checkpoint::{CheckpointFile, CheckpointWriter, Identity, Scalar};
use field_frame::{Gpu, Kernel};
use field_slot::Editor;

use super::addresses::{Moved, Relocation};
use super::clock::Clock;
use super::identity::with_stats;
use super::{Plan, Runner};
use crate::args::Run;
use crate::terminal;

/// It is there only if the last step stopped between two of its passes.
const UNFINISHED: &str = "run/unfinished-step";
/// It is there only if the stats know which smoothed values the draws ask for.
const ASKED: &str = "run/draws-have-asked";
const ALLOW: &str = "add --allow-changes";

fn knob_key(name: &str) -> String {
    format!("knobs/{}", name.escape_debug())
}

fn address_key(half: &str) -> String {
    format!("addresses/{half}")
}

impl Plan {
    /// About how large a checkpoint will be.
    pub(crate) fn checkpoint_bytes(&self) -> u64 {
        const SMALL_ENTRIES: u64 = 8 << 10;
        const A_CHANNEL: u64 = 13 << 10;
        let buffers = self.scene.buffers.iter().zip(&self.strides);
        let buffers =
            buffers.map(|(spec, &stride)| spec.count * u64::from(stride) * (1 + u64::from(spec.ping_pong)));
        let pools = self.scene.pools.iter().map(|pool| 4 * u64::from(pool.capacity));
        let stats = self.scene.stats.iter().map(|stats| A_CHANNEL * u64::from(stats.channels));
        buffers.chain(pools).chain(stats).fold(SMALL_ENTRIES, u64::saturating_add)
    }

    /// The part of resuming that needs no device.
    pub(crate) fn resume(&mut self, checkpoint: &mut CheckpointFile, options: &Run) -> Result<()> {
        let identity = self.identity();
        self.check_identity(checkpoint, &identity, options)?;
        if let Err(changes) = checkpoint.identity().check(&identity) {
            terminal::say(format_args!("note: {changes}"));
        }
        ensure!(
            options.allow_changes || !checkpoint.contains(UNFINISHED),
            "cannot resume: an error stopped the checkpoint's last step part-way; to go on all the same, {ALLOW}"
        );
        self.clock =
            Clock::resumed(checkpoint, self.clock.dt, options.allow_changes).context("cannot resume")?;
        Ok(())
    }

    fn check_identity(&self, checkpoint: &CheckpointFile, identity: &Identity, options: &Run) -> Result<()> {
        // Totals that begin again need none in the checkpoint.
        let restarted = self.scene.stats.as_ref().filter(|_| options.restart_stats);
        let without_totals = restarted.map(|stats| with_stats(identity.clone(), stats.channels, false));
        if without_totals.is_some_and(|identity| checkpoint.identity().check(&identity).is_ok()) {
            return Ok(());
        }
        match (checkpoint.identity().check(identity), &options.resume) {
            (Err(changes), Some(path)) if !options.allow_changes => Err(anyhow!(
                "cannot resume from {}: {changes}\nIf the buffers are the same and the changes are meant, {ALLOW}.",
                path.display()
            )),
            _ => Ok(()),
        }
    }
}

impl Runner {
    /// Of the shaders that have run. A saved one that no pass has taken yet, as a setup pass never does, is not among them.
    fn identity(&self) -> Identity {
        self.plan.identity_with(self.kernels.iter().filter_map(Kernel::editor).map(Editor::modules_in_use))
    }

    /// All that the next step depends on.
    pub(crate) fn write_checkpoint(&self, gpu: &mut Gpu, out: &mut dyn Write) -> Result<()> {
        let steps = gpu.steps();
        let mut to = CheckpointWriter::new(out, &self.identity(), steps)?;
        for (buffer, spec) in self.world.buffers.iter().zip(&self.scene().buffers) {
            for (name, half) in buffer.named_halves(spec, steps) {
                buffer.write_half(spec, half, gpu, to.entry(&name)?)?;
                if self.plan.address_use.is_any() {
                    to.numbers(&address_key(&name), Scalar::U64, &[], half.address().to_le_bytes().into())?;
                }
            }
        }
        self.save_slots(&mut to)?;
        for knob in self.knobs() {
            to.numbers(&knob_key(&knob.spec.name), Scalar::F64, &[], knob.get().to_le_bytes().into())?;
        }
        self.world.live.clock().save(&mut to)?;
        self.instruments.save(&mut to, gpu)?;
        if self.draws_had_asked && self.plan.draws_ask_for_smoothing() {
            to.text(ASKED, "")?;
        }
        if self.is_torn {
            to.text(UNFINISHED, "an error stopped the last step part-way")?;
        }
        Ok(to.finish()?)
    }

    /// Continues from a checkpoint, in place of [`start`](Self::start). Its knobs win over the scene's, and so do its
    /// slots unless changes are allowed.
    pub(crate) fn resume(
        &mut self,
        checkpoint: &mut CheckpointFile,
        options: &Run,
        gpu: &mut Gpu,
    ) -> Result<()> {
        // The shaders have been read again since the plan was made.
        self.plan.check_identity(checkpoint, &self.identity(), options)?;
        self.restore_buffers(checkpoint, options.allow_changes, gpu).context("cannot resume")?;
        self.restore_slots(checkpoint, options.allow_changes)?;
        let mut differences = Vec::new();
        for knob in self.knobs() {
            let (name, key, stated) = (&knob.spec.name, knob_key(&knob.spec.name), knob.get());
            if !checkpoint.contains(&key) {
                continue;
            }
            if let Some((_, given)) = options.knob.iter().rfind(|(given, _)| given == name) {
                let old = checkpoint.number(&key).ok().filter(|old| old != given);
                differences.extend(old.map(|old| format!("at {name} = {old}")));
                continue;
            }
            let value = checkpoint.number(&key).context("cannot resume")?;
            knob.set(value).with_context(|| format!("cannot resume with the checkpoint's `{key}`"))?;
            if value != stated {
                terminal::say(format_args!(
                    "note: the knob `{name}` is {value} as in the checkpoint, not {stated}; --knob sets it"
                ));
            }
        }
        gpu.set_steps(checkpoint.step());
        self.instruments.restore(checkpoint, options).context("cannot resume")?;
        if checkpoint.identity().check(&self.identity()).is_err() {
            differences.push("of the scene as it was".into());
        }
        self.note_mixed_totals(&differences);
        (self.is_resumed, self.draws_had_asked) = (true, checkpoint.contains(ASKED));
        Ok(())
    }

    fn restore_buffers(
        &self,
        checkpoint: &mut CheckpointFile,
        allow_changes: bool,
        gpu: &mut Gpu,
    ) -> Result<()> {
        let steps = checkpoint.step();
        let buffers = || self.world.buffers.iter().zip(&self.scene().buffers);
        let mut moved = Vec::new();
        for (name, half) in buffers().flat_map(|(buffer, spec)| buffer.named_halves(spec, steps)) {
            if checkpoint.contains(&address_key(&name)) {
                let start = checkpoint.whole_number(&address_key(&name))?;
                moved.push(Moved {
                    name,
                    was: start..start.saturating_add(half.bytes()),
                    now: half.address(),
                });
            }
        }
        for (index, (buffer, spec)) in buffers().enumerate() {
            let setups = self.scene().passes.iter().zip(&self.plan.passes).filter(|(pass, _)| pass.once);
            let setups: Vec<_> = setups
                .map(|(_, plan)| plan)
                .filter(|plan| plan.binds(index, true) || plan.binds(index, false))
                .collect();
            for (name, half) in buffer.named_halves(spec, steps) {
                let mut relocation = Relocation::new(&self.plan.address_use, index, &moved);
                if spec.element.scalar != Scalar::F32 && setups.iter().any(|plan| plan.exposes_addresses) {
                    relocation.suspect_numbers_like(half.address());
                }
                buffer.restore_half(spec, (&name, half), checkpoint, gpu, &mut |first, words| {
                    relocation.amend(first, words);
                })?;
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
                ensure!(allow_changes, "{why}\nIf no shader follows it before storing it again, {ALLOW}.");
                terminal::say(format_args!("warning: {why}"));
            }
        }
        Ok(())
    }
}
