//! What a checkpoint of a scene holds, and under which names.

use anyhow::{Context, Result, anyhow};
use field_checkpoint::{Array, Checkpoint, Identity, Scalar};
use field_frame::{Gpu, Kernel};
use field_slot::{Editor, Language, Slot, SlotSource};

use super::Runner;
use super::identity::text_of;
use crate::args::Run;
use crate::terminal;

const INCLUDES: &str = "includes";
const LANGUAGES: [(Language, &str); 2] = [(Language::StackSl, "stack"), (Language::Glsl, "glsl")];

fn slot_key(program: &str, slot: &Slot, extension: &str) -> String {
    format!("slots/{program}/{}.{extension}", slot.name())
}

fn knob_key(name: &str) -> String {
    format!("knobs/{}", name.escape_debug())
}

impl Runner {
    /// All that the next step depends on.
    pub(crate) fn capture(&self, gpu: &mut Gpu) -> Result<Checkpoint> {
        // Shaders may have been reloaded since the start.
        let running = self.kernels.iter().filter_map(Kernel::editor).map(Editor::modules);
        let mut checkpoint = Checkpoint::new(self.plan.identity_with(running)?, gpu.steps());
        for (buffer, spec) in self.world.buffers.iter().zip(&self.scene().buffers) {
            buffer.capture(spec, &mut checkpoint, gpu)?;
        }
        for (program, editor) in self.editors() {
            for slot in editor.slots() {
                let (language, text) = slot.running();
                let extension =
                    LANGUAGES.iter().find(|known| known.0 == language).context("unknown slot language")?.1;
                checkpoint.set_text(&slot_key(&program, &slot, extension), &text);
                let includes = includes(editor, &slot);
                if !includes.is_empty() {
                    checkpoint.set_text(&slot_key(&program, &slot, INCLUDES), &includes);
                }
            }
        }
        for knob in self.knobs() {
            let value = Array::new(Scalar::F64, &[], knob.get().to_le_bytes().into())?;
            checkpoint.set_array(&knob_key(&knob.spec.name), value);
        }
        self.instruments.capture(&mut checkpoint, gpu)?;
        Ok(checkpoint)
    }

    /// Continues from a checkpoint, in place of [`start`](Self::start). Its knobs win over the scene's, and so do its
    /// slots unless changes are allowed.
    pub(crate) fn resume(&mut self, checkpoint: &Checkpoint, options: &Run, gpu: &mut Gpu) -> Result<()> {
        for (buffer, spec) in self.world.buffers.iter().zip(&self.scene().buffers) {
            buffer.restore(spec, checkpoint)?;
        }
        for (program, editor) in self.editors() {
            for slot in editor.slots() {
                restore_slot(&program, editor, &slot, checkpoint, options.allow_changes)?;
            }
        }
        for knob in self.knobs() {
            let (name, stated) = (&knob.spec.name, knob.get());
            let is_given = options.knob.iter().any(|(given, _)| given == name);
            let stored = checkpoint.bytes(&knob_key(name)).ok().and_then(|bytes| bytes.try_into().ok());
            if let Some(value) = stored.map(f64::from_le_bytes).filter(|&value| value != stated && !is_given)
            {
                terminal::say(format_args!(
                    "note: the knob `{name}` is {value} as in the checkpoint, not {stated}; --knob sets it"
                ));
                knob.set(value)?;
            }
        }
        gpu.set_steps(checkpoint.step());
        self.instruments.restore(checkpoint, options.allow_changes)
    }
}

fn includes(editor: &Editor, slot: &Slot) -> String {
    text_of(&editor.modules().slot_files(slot.name()))
}

fn restore_slot(
    program: &str,
    editor: &Editor,
    slot: &Slot,
    checkpoint: &Checkpoint,
    allow_changes: bool,
) -> Result<()> {
    let stored = |extension| checkpoint.text(&slot_key(program, slot, extension)).ok();
    let Some((language, text)) = LANGUAGES.iter().find_map(|known| Some((known.0, stored(known.1)?))) else {
        return Ok(());
    };
    let name = format!("the slot `{}` of {program}", slot.name());
    let is_same = slot.running() == (language, text.to_owned());
    if allow_changes {
        if !is_same {
            terminal::say(format_args!("note: {name} runs the scene's text. The checkpoint has:\n{text}\n"));
        }
        return Ok(());
    } else if !is_same {
        slot.set(SlotSource::text(language, text));
        slot.wait().with_context(|| format!("the checkpoint's text for {name} cannot be set"))?;
        terminal::say(format_args!(
            "note: {name} runs the checkpoint's text; with --allow-changes it runs the scene's"
        ));
    }
    let identity = |text: &str| Identity::new().with_glsl(&format!("what {name} includes"), text);
    let checked = identity(stored(INCLUDES).unwrap_or_default()).check(&identity(&includes(editor, slot)));
    checked.map_err(|changes| anyhow!("cannot resume: {changes}\nIf that is meant, add --allow-changes."))
}
