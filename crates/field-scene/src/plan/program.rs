//! Compiles one pass or draw without a device, and reads its `bind` table.

use std::fmt::Display;
use std::sync::Arc;

use field_checkpoint::CheckpointFile;
use field_core::Diagnostic;
use field_frame::{Compute, Draw, Graphics, Kernel, PreparedProgram, ProgramBuilder};
use field_push::{Bindings, Type};
use field_slot::{Compiler, Modules, SlotSource, Source, Stage};
use parking_lot::Mutex;

use super::addresses::has_references;
use super::views::View;
use super::{Expression, Half, Limits, Values};
use crate::file::{KeyPlace, ProgramSpec, Role, SceneFile, Size, TomlNode, TomlValue};
use crate::run::stored_text;
use crate::{Error, Result};

#[derive(Debug)]
pub(crate) struct ProgramPlan {
    pub(crate) spec: ProgramSpec,
    /// Its shaders' names.
    pub(crate) name: String,
    /// As it was loaded.
    pub(crate) modules: Modules,
    /// The texts that the scene gave its slots.
    pub(crate) slot_texts: Vec<(String, Arc<str>)>,
    /// In the order of the `bind` table.
    pub(crate) bindings: Vec<Binding>,
    halves: Vec<Half>,
    /// Whether it can get at the bits of a buffer's address.
    pub(crate) exposes_addresses: bool,
    /// Whether it may write to a buffer that it is given, or that an address in one leads to.
    pub(crate) writes_buffers: bool,
}

#[derive(Debug)]
pub(crate) struct Binding {
    pub(crate) member: Arc<str>,
    pub(crate) place: KeyPlace,
    pub(crate) expression: Arc<Expression>,
}

/// A program's code, which waits for a device.
pub(crate) enum Unbuilt {
    Kernel(PreparedProgram<Compute>),
    Draw(PreparedProgram<Graphics>),
}

type SlotSources = Vec<(String, SlotSource)>;

/// Also gives the warnings of the shaders and the slots. The plan has no bindings yet.
pub(super) fn compile(
    spec: ProgramSpec,
    compiler: &Compiler,
    stored_slots: Option<&Mutex<&mut CheckpointFile>>,
) -> Result<(ProgramPlan, Unbuilt, Vec<Diagnostic>)> {
    let mut slots: SlotSources =
        spec.slots.iter().map(|slot| (slot.name.clone(), slot.to_source())).collect();
    let mut warnings = Vec::new();
    let (code, modules) = match prepare(&spec, compiler, &slots) {
        Ok(prepared) => prepared,
        Err(cause) => {
            let error = blame(&spec, compiler, cause);
            let Some(checkpoint) = stored_slots else { return Err(error) };
            for (name, source) in &mut slots {
                if let Some((language, text)) = stored_text(&mut checkpoint.lock(), &spec.label, name)? {
                    *source = source.clone().starting_from(language, text);
                }
            }
            let Ok(prepared) = prepare(&spec, compiler, &slots) else { return Err(error) };
            warnings.extend(
                error.to_diagnostics().into_iter().map(|it| it.with_severity(field_core::Severity::Warning)),
            );
            warnings.push(Diagnostic::note(format_args!(
                "the slots of {} run the checkpoint's texts",
                spec.label
            )));
            prepared
        }
    };
    warnings.extend(modules.reports().flat_map(|report| report.diagnostics().to_vec()));
    let slot_texts = spec
        .slots
        .iter()
        .filter_map(|slot| Some((slot.name.clone(), slot.source.read(&mut Vec::new()).ok()?)));
    let plan = ProgramPlan {
        name: names(&spec.stages().collect::<Vec<_>>()),
        slot_texts: slot_texts.collect(),
        exposes_addresses: modules
            .prepared()
            .stages()
            .iter()
            .any(|stage| stage.as_written().casts_references()),
        bindings: Vec::new(),
        halves: Vec::new(),
        writes_buffers: false,
        modules,
        spec,
    };
    Ok((plan, code, warnings))
}

fn prepare(
    spec: &ProgramSpec,
    compiler: &Compiler,
    slots: &[(String, SlotSource)],
) -> field_core::Result<(Unbuilt, Modules)> {
    fn finish<K>(
        builder: ProgramBuilder<K>,
        compiler: &Compiler,
        slots: &[(String, SlotSource)],
        wrap: fn(PreparedProgram<K>) -> Unbuilt,
    ) -> field_core::Result<(Unbuilt, Modules)> {
        let builder =
            slots.iter().fold(builder, |builder, (name, source)| builder.slot(name, source.clone()));
        let prepared = builder.compiler(compiler.clone()).watch().prepare()?;
        let modules =
            prepared.modules().ok_or_else(|| field_core::Error::shader("it was not made from GLSL"))?;
        Ok((wrap(prepared), modules))
    }
    let first = spec.shader.clone();
    match &spec.role {
        Role::Pass { size: Size::Folded(_), .. } => {
            finish(Kernel::glsl(first).folded(), compiler, slots, Unbuilt::Kernel)
        }
        Role::Pass { .. } => finish(Kernel::glsl(first), compiler, slots, Unbuilt::Kernel),
        Role::Draw { fragment, blend, topology, .. } => finish(
            Draw::glsl(first, fragment.clone()).blend(*blend).topology(*topology),
            compiler,
            slots,
            Unbuilt::Draw,
        ),
    }
}

/// Puts the line of the scene file that leads to a shader's or a slot's error before it.
fn blame(spec: &ProgramSpec, compiler: &Compiler, cause: field_core::Error) -> Error {
    let broken: Vec<_> =
        spec.stages().filter(|(stage, source)| compiler.compile(source, *stage).is_err()).collect();
    if !broken.is_empty() {
        let verb = if broken.len() == 1 { "does" } else { "do" };
        return spec.place.error_with(format_args!("{} {verb} not compile", names(&broken)), &cause);
    }
    let works_with_blank_slots = !spec.slots.is_empty() && prepare(spec, compiler, &[]).is_ok();
    let suspects = if works_with_blank_slots { &spec.slots[..] } else { &[] };
    for slot in suspects {
        if let Err(cause) = prepare(spec, compiler, &[(slot.name.clone(), slot.to_source())]) {
            return slot.place.error_with(format_args!("the slot `{}` cannot be set", slot.name), &cause);
        }
    }
    let faults = cause.to_diagnostics("");
    let (named, others): (Vec<_>, Vec<_>) =
        spec.stages().partition(|(_, source)| faults.iter().any(|fault| fault.file() == source.name()));
    let culprits = if named.is_empty() { others } else { named };
    spec.place.error_with(format_args!("{} cannot be used", names(&culprits)), &cause)
}

fn names(stages: &[(Stage, &Source)]) -> String {
    stages.iter().map(|(_, source)| source.name()).collect::<Vec<_>>().join(" and ")
}

impl ProgramPlan {
    pub(crate) fn binds(&self, buffer: usize, previous: bool) -> bool {
        self.halves.contains(&Half { buffer, previous })
    }

    pub(super) fn error(&self, place: &KeyPlace, why: impl Display) -> Error {
        place.error(format_args!("{}: {why}", self.name))
    }

    /// Reads its `bind` table against its shaders. `index` is its own.
    pub(super) fn bind(
        &mut self,
        index: usize,
        file: &SceneFile,
        values: &Values,
        limits: &mut Limits,
    ) -> Result<Vec<View>> {
        let prepared = self.modules.prepared().clone();
        let members = prepared.bindings().map_err(|error| self.error(&self.spec.place, error))?;
        let mut entries = Vec::new();
        self.spec.bind.iter().for_each(|entry| push_members(entry.clone(), &members, &mut entries));
        for entry @ TomlNode { key, place, .. } in &entries {
            match members.type_of(key) {
                Err(_) if self.modules.slots().iter().any(|slot| **slot == **key) => {
                    return Err(place.error(format_args!(
                        "`{key}` is a slot, not a member: set it in the `slots` table"
                    )));
                }
                known => known.map_err(|error| self.error(place, error))?,
            };
            let expression = Expression::new(entry, file)?.into();
            self.bindings.push(Binding { member: key.clone(), place: place.clone(), expression });
        }
        let views = self.views(index, &prepared, values, limits)?;
        self.halves = views.iter().map(|view| view.half).collect();
        let writes = |binding: &Binding| {
            members.root_of(&binding.member).is_ok_and(|root| prepared.access(root).writes)
        };
        self.writes_buffers = self.bindings.iter().any(writes)
            || views.iter().filter_map(View::layout).any(|block| has_references(block));
        self.exposes_addresses |= views.iter().any(|view| !matches!(view.ty, Type::Reference { .. }));
        Ok(views)
    }
}

/// TOML reads `pc.dt = 1` as a table `pc`. A table that is not a whole struct stands for the members under its name.
fn push_members(entry: TomlNode, bindings: &Bindings, members: &mut Vec<TomlNode>) {
    match &entry.value {
        TomlValue::Table(fields) if !fields.is_empty() && !is_whole_struct(&entry.key, fields, bindings) => {
            for field in fields {
                let key = format!("{}.{}", entry.key, field.key).into();
                push_members(TomlNode { key, ..field.clone() }, bindings, members);
            }
        }
        _ => members.push(entry),
    }
}

/// A table for a member of any other type is left whole too, for its error.
fn is_whole_struct(name: &str, fields: &[TomlNode], bindings: &Bindings) -> bool {
    match bindings.type_of(name) {
        Ok(Type::Struct(declared)) => fields.len() >= declared.members().len(),
        other => other.is_ok(),
    }
}
