//! Compiles one pass or draw without a device, and tries its bindings.

use std::cell::RefCell;
use std::fmt::Display;
use std::ops::RangeInclusive;

use anyhow::Result;
use ash::vk;
use field_checkpoint::CheckpointFile;
use field_push::{Bindings, BufferRef, Reflection, Scalar, Type};
use field_slot::{Compiler, Shader, SlotSource, Source as Text, Stage};

use super::binding::{Buffers, Evaluated, Expression, Half};
use super::effects;
use super::live::{Limits, Live, Source};
use super::plan::{Binding, ProgramPlan};
use super::slots::stored_text;
use super::stride::View;
use crate::scene::{Inputs, Node, Scene, Value};

pub(super) struct Planner<'a> {
    pub(super) scene: &'a Scene,
    /// One whose slot texts win over the scene's.
    pub(super) resumed: Option<&'a mut CheckpointFile>,
    pub(super) compiler: Compiler,
    pub(super) live: Live,
    /// By buffer.
    pub(super) views: Vec<Vec<View>>,
    pub(super) limits: Limits,
    pub(super) warnings: Vec<String>,
}

impl Planner<'_> {
    pub(super) fn program(
        &mut self,
        program: &str,
        shader: Shader,
        sources: &[(Stage, &Text)],
        inputs: &Inputs,
        threads: Option<u64>,
    ) -> Result<ProgramPlan> {
        let shader = shader.compiler(self.compiler.clone());
        let check = |slots: &[(String, SlotSource)]| {
            slots
                .iter()
                .fold(shader.clone(), |shader, (name, source)| shader.slot(name, source.clone()))
                .check()
        };
        let mut slots: Vec<_> =
            inputs.slots.iter().map(|slot| (slot.name.clone(), slot.to_source())).collect();
        let modules = match check(&slots) {
            Ok(modules) => modules,
            Err(error) => {
                let error = self.blame(&error, &shader, sources, inputs);
                let Some(checkpoint) = self.resumed.as_deref_mut() else { return Err(error) };
                for (name, source) in &mut slots {
                    if let Some((language, text)) = stored_text(checkpoint, program, name)? {
                        *source = source.clone().starting_from(language, text);
                    }
                }
                let Ok(modules) = check(&slots) else { return Err(error) };
                self.warnings
                    .push(format!("warning: {error}\nThe slots of {program} run the checkpoint's texts."));
                modules
            }
        };
        for report in modules.reports().filter(|report| !report.is_clean()).map(|report| report.to_string()) {
            // Passes can share a file.
            if !self.warnings.contains(&report) {
                self.warnings.push(report);
            }
        }
        let stages = modules.stages().zip(sources).map(|((_, words), (_, source))| {
            let at_stage =
                |error: &dyn Display| inputs.place.error(format_args!("{}: {error}", source.name()));
            let reflection = Reflection::new(words).map_err(|error| at_stage(&error))?;
            if let Some(descriptor) = reflection.other_descriptors().first() {
                let can = "a scene binds push constants, buffer references and single storage blocks";
                return Err(at_stage(&format_args!("its {descriptor} cannot be bound: {can}")));
            }
            Ok(reflection)
        });
        let stages = stages.collect::<Result<Vec<_>>>()?;

        let name = sources.iter().map(|(_, source)| source.name()).collect::<Vec<_>>().join(" and ");
        let at_program = |error: &dyn Display| inputs.place.error(format_args!("{name}: {error}"));
        let mut bindings = Bindings::new(&stages).map_err(|error| at_program(&error))?;
        let slot_texts = inputs
            .slots
            .iter()
            .filter_map(|slot| Some((slot.name.clone(), slot.source.read(&mut Vec::new()).ok()?)));
        let mut plan = ProgramPlan {
            bindings: Vec::new(),
            halves: Vec::new(),
            exposes_addresses: modules.stages().any(|(_, words)| effects::casts_references(words)),
            slot_texts: slot_texts.collect(),
            slots,
            modules: modules.clone(),
            stages,
        };
        let mut entries = Vec::new();
        inputs.bind.iter().for_each(|entry| push_members(entry.clone(), &bindings, &mut entries));
        for entry in &entries {
            let Node { key, place, .. } = entry;
            if bindings.type_of(key).is_err() && modules.slots().iter().any(|slot| **slot == **key) {
                return Err(
                    place.error(format_args!("`{key}` is a slot, not a member: set it in the `slots` table"))
                );
            }
            let at_entry = |error| place.error(format_args!("{name}: {error}"));
            bindings.type_of(key).map_err(at_entry)?;
            let expression = Expression::new(entry, self.scene)?;
            let noted = Noted::default();
            // The time is zero at step 0, so only the next shows whether it is too small for its member.
            let value = Evaluated { expression: &expression, live: &self.live, buffers: &noted, step: 1 };
            bindings.bind(key, value).map_err(at_entry)?;
            self.note_limits(&noted);
            for (half, ty) in noted.buffers.into_inner() {
                plan.exposes_addresses |= !matches!(ty, Type::Reference { .. });
                self.views[half.buffer].push(View {
                    place: place.clone(),
                    member: key.to_string(),
                    ty,
                    threads,
                });
                plan.halves.push(half);
            }
            plan.bindings.push(Binding {
                member: key.clone(),
                place: place.clone(),
                expression: expression.into(),
            });
        }
        bindings
            .check_complete()
            .map_err(|error| at_program(&format_args!("{error}; see its `bind` table")))?;
        Ok(plan)
    }

    fn note_limits(&mut self, noted: &Noted) {
        for (knob, fitting) in noted.integer_knobs.take() {
            let limits = &mut self.limits.whole[knob];
            *limits = limits.start().max(*fitting.start())..=limits.end().min(*fitting.end());
        }
        for float in noted.floats.take() {
            if !self.limits.floats.contains(&float) {
                self.limits.floats.push(float);
            }
        }
    }

    /// Adds the line of the scene file that leads to a shader's or a slot's error, and the stage that has it.
    fn blame(
        &self,
        error: &field_core::Error,
        shader: &Shader,
        sources: &[(Stage, &Text)],
        inputs: &Inputs,
    ) -> anyhow::Error {
        let fails = |(stage, source): &&(Stage, &Text)| self.compiler.compile(source, *stage).is_err();
        let mut culprits: Vec<_> = sources.iter().filter(fails).collect();
        if culprits.is_empty() {
            culprits.extend(sources);
            for slot in inputs.slots.iter().filter(|_| shader.check().is_ok()) {
                if let Err(error) = shader.clone().slot(&slot.name, slot.to_source()).check() {
                    return slot.place.error(format_args!("the slot `{}` cannot be set\n{error}", slot.name));
                }
            }
        }
        let text = error.to_string();
        let advice = if text.contains("unknown property") {
            "\nA property comes from a [probes.NAME], [stats] or [pools.NAME] table."
        } else {
            ""
        };
        let names: Vec<_> = culprits.iter().map(|(_, source)| source.name()).collect();
        let verb = if names.len() == 1 { "does" } else { "do" };
        inputs.place.error(format_args!("{} {verb} not compile\n{text}{advice}", names.join(" and ")))
    }
}

/// TOML reads `pc.dt = 1` as a table `pc`. A table that is not a whole struct stands for the members under its name.
fn push_members(entry: Node, bindings: &Bindings, members: &mut Vec<Node>) {
    match &entry.value {
        Value::Table(fields) if !fields.is_empty() && !is_whole_struct(&entry.key, fields, bindings) => {
            for field in fields {
                let key = format!("{}.{}", entry.key, field.key).into();
                push_members(Node { key, ..field.clone() }, bindings, members);
            }
        }
        _ => members.push(entry),
    }
}

/// A table for a member of any other type is left whole too, for its error.
fn is_whole_struct(name: &str, fields: &[Node], bindings: &Bindings) -> bool {
    match bindings.type_of(name) {
        Ok(Type::Struct(declared)) => fields.len() >= declared.members().len(),
        other => other.is_ok(),
    }
}

/// Stands in for the buffers, and notes what they and the knobs are bound to.
#[derive(Default)]
struct Noted {
    buffers: RefCell<Vec<(Half, Type)>>,
    integer_knobs: RefCell<Vec<(usize, RangeInclusive<f64>)>>,
    floats: RefCell<Vec<(Source, Scalar)>>,
}

impl Buffers for Noted {
    fn at(&self, half: Half, _step: u64, seen_as: &Type) -> BufferRef {
        self.buffers.borrow_mut().push((half, seen_as.clone()));
        BufferRef::new("", vk::Handle::from_raw(1), 1, 1 << 32)
    }

    fn note_integer_knob(&self, knob: usize, fitting: RangeInclusive<f64>) {
        self.integer_knobs.borrow_mut().push((knob, fitting));
    }

    fn note_float(&self, source: Source, scalar: Scalar) {
        self.floats.borrow_mut().push((source, scalar));
    }
}
