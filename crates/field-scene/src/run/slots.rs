//! Slots in a checkpoint. Passes are known by their numbers, which the identity holds still. Draws may be changed and
//! reordered, so each is known by what it is.

use std::collections::HashMap;

use field_checkpoint::{CheckpointFile, CheckpointWriter, Identity};
use field_slot::{Editor, FileRead, Language, Slot, SlotSource, Source};

use super::{Resumption, Simulation};
use crate::file::Role;
use crate::plan::{ProgramPlan, texts_of};
use crate::{Error, Notice, Result, Setting};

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

impl Simulation {
    pub(super) fn save_slots(&self, to: &mut CheckpointWriter<'_>) -> Result<()> {
        for (index, (program, editor)) in self.editors().enumerate() {
            for slot in editor.slots() {
                let (language, text) = slot.running();
                let known = LANGUAGES.iter().find(|known| known.0 == language);
                let extension = known.ok_or_else(|| Error::invalid("a slot's language cannot be stored"))?.1;
                to.text(&slot_key(program, slot.name(), extension), &text)?;
                let includes = self.includes(index, editor, &slot);
                if !includes.is_empty() {
                    to.text(&slot_key(program, slot.name(), INCLUDES), &includes)?;
                }
            }
        }
        for (draw, facts) in self.draws_with_slots() {
            to.text(&facts_key(&draw), &facts.join("\n"))?;
        }
        Ok(())
    }

    pub(super) fn restore_slots(&self, from: &mut Resumption, notices: &mut Vec<Notice>) -> Result<()> {
        let stored_draws = self.match_draws(&mut from.checkpoint, notices)?;
        for (index, (program, editor)) in self.editors().enumerate() {
            let stored_as = match self.outline.programs[index].spec.role {
                Role::Pass { .. } => Some(program),
                Role::Draw { .. } => stored_draws.get(program).map(String::as_str),
            };
            let Some(stored_as) = stored_as else { continue };
            for slot in editor.slots() {
                let Some(stored) = StoredSlot::read(&mut from.checkpoint, stored_as, slot.name())? else {
                    continue;
                };
                let name = format!("the slot `{}` of {program}", slot.name());
                notices.extend(stored.restore(&name, &slot, from.allow_changes)?);
                let identity = |text: &str| Identity::new().with_glsl(&format!("what {name} includes"), text);
                if !from.allow_changes {
                    let checked =
                        identity(&stored.includes).check(&identity(&self.includes(index, editor, &slot)));
                    checked.map_err(|changes| {
                        Error::unresumable(changes, Setting::AllowChanges.when("if that is meant"))
                    })?;
                }
            }
        }
        Ok(())
    }

    /// A saved include that no pass has run yet, as a setup pass never does, counts as it was.
    fn includes(&self, program: usize, editor: &Editor, slot: &Slot) -> String {
        let [newest, run] =
            [editor.modules(), self.code_run_by(program)].map(|modules| modules.slot_files(slot.name()));
        let are_same_files = newest.iter().map(FileRead::path).eq(run.iter().map(FileRead::path));
        texts_of(&[], if are_same_files { &run } else { &newest }).join("\n")
    }

    fn draws_with_slots(&self) -> impl Iterator<Item = (String, Vec<String>)> {
        let programs = self.outline.programs.iter().filter(|plan| !plan.modules.slots().is_empty());
        programs.filter_map(|plan| Some((plan.spec.label.clone(), draw_facts(plan)?)))
    }

    /// For each draw that the checkpoint has too, its name there. The likest are paired first, and then the nearest.
    fn match_draws(
        &self,
        checkpoint: &mut CheckpointFile,
        notices: &mut Vec<Notice>,
    ) -> Result<HashMap<String, String>> {
        let mut stored: Vec<(String, String)> = Vec::new();
        for key in checkpoint.names().filter(|key| key.starts_with("slots/draw")) {
            let (draw, file) = key["slots/".len()..].split_once('/').unwrap_or_default();
            stored.extend(file.rsplit_once('.').map(|(slot, _)| (draw.to_owned(), slot.to_owned())));
        }
        let mut stored_facts: HashMap<String, Vec<String>> = HashMap::new();
        for (draw, slot) in stored {
            let key = facts_key(&draw);
            let listed = if checkpoint.contains(&key) { checkpoint.text(&key)? } else { String::new() };
            let text =
                StoredSlot::read(checkpoint, &draw, &slot)?.map(|stored| slot_fact(&slot, &stored.text));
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
            let unused = format!("no draw is like the checkpoint's {draw}, so its slots are not used");
            notices.push(Notice::note(unused, None));
        }
        Ok(matched)
    }
}

/// `None` for a pass. These texts are a stored format.
fn draw_facts(plan: &ProgramPlan) -> Option<Vec<String>> {
    let Role::Draw { fragment, count, topology, blend, .. } = &plan.spec.role else { return None };
    let file_name = |source: &Source| source.name().rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
    let stages = [&plan.spec.shader, fragment];
    let mut facts = vec![
        format!("{SHADERS}in {:?}", stages.map(file_name)),
        format!("{SHADERS}of {}", code_hash(&texts_of(&stages, &plan.modules.files()))),
        format!("{} × {} vertices, as {topology:?}, {blend:?}", count.vertices, count.instances),
    ];
    facts
        .extend(plan.bindings.iter().map(|binding| format!("{:?} = {}", binding.member, binding.expression)));
    facts.extend(
        plan.spec.slots.iter().map(|slot| format!("slot {} in {:?}", slot.name, file_name(&slot.source))),
    );
    facts.extend(plan.slot_texts.iter().map(|(slot, text)| slot_fact(slot, text)));
    facts.sort();
    Some(facts)
}

fn slot_fact(slot: &str, text: &str) -> String {
    format!("slot {slot} of {}", code_hash(&[text.to_owned()]))
}

fn code_hash(texts: &[String]) -> String {
    Identity::new().with_glsl("", &texts.join("\n")).get("").unwrap_or_default().to_owned()
}

pub(crate) fn stored_text(
    checkpoint: &mut CheckpointFile,
    program: &str,
    slot: &str,
) -> Result<Option<(Language, String)>> {
    Ok(StoredSlot::read(checkpoint, program, slot)?.map(|stored| (stored.language, stored.text)))
}

/// What a checkpoint has of one slot.
struct StoredSlot {
    language: Language,
    text: String,
    includes: String,
}

impl StoredSlot {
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

    /// Gives the slot this text, unless changes are allowed. If the two differ, it says which runs.
    fn restore(&self, name: &str, slot: &Slot, allow_changes: bool) -> Result<Option<Notice>> {
        let Self { language, text, .. } = self;
        if slot.running() == (*language, text.clone()) {
            return Ok(None);
        } else if allow_changes {
            return Ok(Some(Notice::note(
                format_args!("{name} runs the scene's text. The checkpoint has:\n{text}\n"),
                None,
            )));
        }
        slot.set(SlotSource::text(*language, text));
        let remedy = Setting::AllowChanges.when("to run the scene's");
        let unfit = |why| {
            Error::unresumable(format_args!("the checkpoint's text for {name} cannot be set\n{why}"), remedy)
        };
        slot.wait().map_err(unfit)?;
        Ok(Some(Notice::note(format_args!("{name} runs the checkpoint's text"), remedy)))
    }
}
