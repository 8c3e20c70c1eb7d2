//! Slots in a checkpoint. Passes are known by their numbers, which the identity holds still. Draws may be changed and
//! reordered, so each is known by what it is.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow};
use field_checkpoint::{CheckpointFile, CheckpointWriter, Identity};
use field_slot::{Editor, FileRead, Language, Slot, SlotSource, Source};

use super::Runner;
use super::identity::texts_of;
use super::plan::ProgramPlan;
use crate::scene::DrawSpec;
use crate::terminal;

const INCLUDES: &str = "includes";
const LANGUAGES: [(Language, &str); 2] = [(Language::StackSl, "stack"), (Language::Glsl, "glsl")];
/// Starts those of a draw's facts of which two draws must share one, to be taken for the same.
const SHADERS: &str = "shaders ";

fn slot_key(program: &str, slot: &str, extension: &str) -> String {
    format!("slots/{program}/{slot}.{extension}")
}

fn facts_key(draw: &str) -> String {
    format!("draws/{draw}")
}

impl Runner {
    pub(super) fn save_slots(&self, to: &mut CheckpointWriter<'_>) -> Result<()> {
        for (program, editor) in self.editors() {
            for slot in editor.slots() {
                let (language, text) = slot.running();
                let extension =
                    LANGUAGES.iter().find(|known| known.0 == language).context("unknown slot language")?.1;
                to.text(&slot_key(&program, slot.name(), extension), &text)?;
                let includes = includes(editor, &slot);
                if !includes.is_empty() {
                    to.text(&slot_key(&program, slot.name(), INCLUDES), &includes)?;
                }
            }
        }
        for (draw, facts) in self.draws_with_slots() {
            to.text(&facts_key(&draw), &facts.join("\n"))?;
        }
        Ok(())
    }

    pub(super) fn restore_slots(&self, checkpoint: &mut CheckpointFile, allow_changes: bool) -> Result<()> {
        let stored_draws = self.match_draws(checkpoint)?;
        for (program, editor) in self.editors() {
            let stored_as =
                if program.starts_with("draw") { stored_draws.get(&program) } else { Some(&program) };
            let Some(stored_as) = stored_as else { continue };
            for slot in editor.slots() {
                let stored = Stored::read(checkpoint, stored_as, slot.name())?;
                stored.map_or(Ok(()), |stored| stored.restore(&program, editor, &slot, allow_changes))?;
            }
        }
        Ok(())
    }

    fn draws_with_slots(&self) -> impl Iterator<Item = (String, Vec<String>)> {
        let draws = (1..).zip(&self.scene().draws).zip(&self.plan.draws);
        let draws = draws.filter(|(_, plan)| !plan.modules.slots().is_empty());
        draws.map(|((number, draw), plan)| (format!("draw{number}"), draw_facts(draw, plan)))
    }

    /// For each draw that the checkpoint has too, its name there. The likest are paired first, and then the nearest.
    fn match_draws(&self, checkpoint: &mut CheckpointFile) -> Result<HashMap<String, String>> {
        let mut stored: Vec<(String, String)> = Vec::new();
        for key in checkpoint.names().filter(|key| key.starts_with("slots/draw")) {
            let (draw, file) = key["slots/".len()..].split_once('/').unwrap_or_default();
            stored.extend(file.rsplit_once('.').map(|(slot, _)| (draw.to_owned(), slot.to_owned())));
        }
        let mut stored_facts: HashMap<String, Vec<String>> = HashMap::new();
        for (draw, slot) in stored {
            let key = facts_key(&draw);
            let listed = if checkpoint.contains(&key) { checkpoint.text(&key)? } else { String::new() };
            let text = Stored::read(checkpoint, &draw, &slot)?.map(|stored| slot_fact(&slot, &stored.text));
            stored_facts
                .entry(draw)
                .or_insert_with(|| listed.lines().map(str::to_owned).collect())
                .extend(text);
        }

        let number = |draw: &str| draw.trim_start_matches("draw").parse::<usize>().unwrap_or(0);
        let mut pairs = Vec::new();
        for (draw, facts) in self.draws_with_slots() {
            for (stored, stored_facts) in &stored_facts {
                let shared: Vec<_> = facts.iter().filter(|fact| stored_facts.contains(fact)).collect();
                let names_shaders = |fact: &String| fact.starts_with(SHADERS);
                if shared.iter().copied().any(names_shaders) || !stored_facts.iter().any(names_shaders) {
                    let order = (std::cmp::Reverse(shared.len()), number(&draw).abs_diff(number(stored)));
                    pairs.push((order, draw.clone(), stored.clone()));
                }
            }
        }
        pairs.sort();
        let mut matched = HashMap::new();
        for (_, draw, stored) in pairs {
            if !matched.contains_key(&draw) && stored_facts.remove(&stored).is_some() {
                matched.insert(draw, stored);
            }
        }
        let mut unmatched: Vec<_> = stored_facts.into_keys().collect();
        unmatched.sort();
        for draw in unmatched {
            terminal::say(format_args!(
                "note: no draw is like the checkpoint's {draw}, so its slots are not used"
            ));
        }
        Ok(matched)
    }
}

fn draw_facts(draw: &DrawSpec, plan: &ProgramPlan) -> Vec<String> {
    let file_name = |source: &Source| source.name().rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
    let stages = [&draw.vertex, &draw.fragment];
    let mut facts = vec![
        format!("{SHADERS}in {:?}", stages.map(file_name)),
        format!("{SHADERS}of {}", code_hash(&texts_of(&stages, &plan.modules.files()))),
        format!("{} × {} vertices, as {:?}, {:?}", draw.vertices, draw.instances, draw.topology, draw.blend),
    ];
    facts
        .extend(plan.bindings.iter().map(|binding| format!("{:?} = {}", binding.member, binding.expression)));
    facts.extend(
        draw.inputs.slots.iter().map(|slot| format!("slot {} in {:?}", slot.name, file_name(&slot.source))),
    );
    facts.extend(plan.slot_texts.iter().map(|(slot, text)| slot_fact(slot, text)));
    facts.sort();
    facts
}

fn slot_fact(slot: &str, text: &str) -> String {
    format!("slot {slot} of {}", code_hash(&[text.to_owned()]))
}

fn code_hash(texts: &[String]) -> String {
    Identity::new().with_glsl("", &texts.join("\n")).get("").unwrap_or_default().to_owned()
}

/// A saved include that no pass has taken yet, as a setup pass never does, counts as it was.
fn includes(editor: &Editor, slot: &Slot) -> String {
    let [newest, in_use] =
        [editor.modules(), editor.modules_in_use()].map(|modules| modules.slot_files(slot.name()));
    let are_same_files = newest.iter().map(FileRead::path).eq(in_use.iter().map(FileRead::path));
    texts_of(&[], if are_same_files { &in_use } else { &newest }).join("\n")
}

pub(super) fn stored_text(
    checkpoint: &mut CheckpointFile,
    program: &str,
    slot: &str,
) -> Result<Option<(Language, String)>> {
    Ok(Stored::read(checkpoint, program, slot)?.map(|stored| (stored.language, stored.text)))
}

/// What a checkpoint has of one slot.
struct Stored {
    language: Language,
    text: String,
    includes: String,
}

impl Stored {
    fn read(checkpoint: &mut CheckpointFile, program: &str, slot: &str) -> Result<Option<Self>> {
        let mut text = |extension| {
            let key = slot_key(program, slot, extension);
            checkpoint.contains(&key).then(|| checkpoint.text(&key)).transpose()
        };
        let includes = text(INCLUDES)?.unwrap_or_default();
        for (language, extension) in LANGUAGES {
            if let Some(text) = text(extension)? {
                return Ok(Some(Self { language, text, includes }));
            }
        }
        Ok(None)
    }

    fn restore(self, program: &str, editor: &Editor, slot: &Slot, allow_changes: bool) -> Result<()> {
        let Self { language, text, includes: stored_includes } = self;
        let name = format!("the slot `{}` of {program}", slot.name());
        let is_same = slot.running() == (language, text.clone());
        if allow_changes {
            if !is_same {
                terminal::say(format_args!(
                    "note: {name} runs the scene's text. The checkpoint has:\n{text}\n"
                ));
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
        let checked = identity(&stored_includes).check(&identity(&includes(editor, slot)));
        checked.map_err(|changes| anyhow!("cannot resume: {changes}\nIf that is meant, add --allow-changes."))
    }
}
