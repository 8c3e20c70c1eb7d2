//! Compiles one pass or draw without a device, and reads its `bind` table.

use std::fmt::Display;
use std::sync::Arc;

use field_checkpoint::CheckpointFile;
use field_core::{Diagnostic, Format, Sampler};
use field_frame::{Compute, Draw, Graphics, Kernel, PreparedProgram, ProgramBuilder};
use field_program::Prepared;
use field_push::{Bindings, Type};
use field_slot::{Amendment, Compiler, Modules, SlotSource, Source, Stage};
use parking_lot::Mutex;

use super::addresses::has_references;
use super::views::View;
use super::{Expression, Limits, LiveValue, Values, Writes};
use crate::file::{
    Half, ImageSpec, KeyPlace, ProgramSpec, Role, SceneFile, Size, Stored, TomlNode, TomlValue, parse_sampler,
};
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
    /// The halves of buffers that it binds, and those of images that it writes.
    changed: Vec<Half>,
    /// As it was loaded.
    pub(crate) writes: Writes,
    /// Whether it can get at the bits of a buffer's address.
    pub(crate) exposes_addresses: bool,
    /// Whether it may write to a buffer or an image that it is given, or that an address in one leads to.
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
pub(crate) fn compile(
    spec: ProgramSpec,
    (compiler, amendments): (&Compiler, &[Amendment]),
    images: &[ImageSpec],
    stored_slots: Option<&Mutex<&mut CheckpointFile>>,
) -> Result<(ProgramPlan, Unbuilt, Vec<Diagnostic>)> {
    let preparer = Preparer::new(&spec, compiler, amendments, images);
    let mut slots: SlotSources =
        spec.slots.iter().map(|slot| (slot.name.clone(), slot.to_source(compiler))).collect();
    let mut warnings = Vec::new();
    let (code, modules) = match preparer.prepare(&slots) {
        Ok(prepared) => prepared,
        Err(cause) => {
            let error = preparer.blame(cause);
            let Some(checkpoint) = stored_slots else { return Err(error) };
            for (name, source) in &mut slots {
                if let Some((language, text)) = stored_text(&mut checkpoint.lock(), &spec.label, name)? {
                    *source = source.clone().starting_from(language, text);
                }
            }
            let Ok(prepared) = preparer.prepare(&slots) else { return Err(error) };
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
        changed: Vec::new(),
        writes: Writes::default(),
        writes_buffers: false,
        modules,
        spec,
    };
    Ok((plan, code, warnings))
}

/// All that a program is compiled with, but for its slots.
struct Preparer<'a> {
    spec: &'a ProgramSpec,
    compiler: Compiler,
    amendments: &'a [Amendment],
    /// Of the image that a draw goes into.
    target_format: Option<Format>,
}

impl<'a> Preparer<'a> {
    fn new(
        spec: &'a ProgramSpec,
        compiler: &Compiler,
        amendments: &'a [Amendment],
        images: &[ImageSpec],
    ) -> Self {
        let compiler = spec
            .entries
            .iter()
            .fold(compiler.clone(), |compiler, (stage, name)| compiler.entry(*stage, name));
        let compiler =
            spec.constants.iter().fold(compiler, |compiler, (key, value)| compiler.specialize(key, *value));
        let compiler =
            spec.defines.iter().fold(compiler, |compiler, (name, text)| compiler.define(name, text));
        Self {
            spec,
            compiler,
            amendments,
            target_format: spec.target_image().map(|image| images[image].format),
        }
    }

    fn prepare(&self, slots: &[(String, SlotSource)]) -> field_core::Result<(Unbuilt, Modules)> {
        let first = self.spec.shader.clone();
        match &self.spec.role {
            Role::Pass { size: Size::Folded(_), .. } => {
                self.finish(Kernel::source(first).folded(), slots, Unbuilt::Kernel)
            }
            Role::Pass { .. } => self.finish(Kernel::source(first), slots, Unbuilt::Kernel),
            Role::Draw { fragment, is_covering, blend, topology, tests_depth, .. } => {
                let draw = if *is_covering {
                    Draw::covering(fragment.clone())
                } else {
                    Draw::sources(first, fragment.clone())
                };
                let draw = self.target_format.into_iter().fold(draw, ProgramBuilder::into_images);
                self.finish(draw.blend(*blend).topology(*topology).depth(*tests_depth), slots, Unbuilt::Draw)
            }
        }
    }

    fn finish<K>(
        &self,
        builder: ProgramBuilder<K>,
        slots: &[(String, SlotSource)],
        wrap: fn(PreparedProgram<K>) -> Unbuilt,
    ) -> field_core::Result<(Unbuilt, Modules)> {
        let builder =
            slots.iter().fold(builder, |builder, (name, source)| builder.slot(name, source.clone()));
        // SAFETY: the amendments only add calls of probes, which keeps a module valid.
        let builder =
            self.amendments.iter().fold(builder, |builder, it| unsafe { builder.amend(it.clone()) });
        let prepared = builder.compiler(self.compiler.clone()).watch().prepare()?;
        let modules = prepared
            .modules()
            .ok_or_else(|| field_core::Error::shader("it was not made from source files"))?;
        Ok((wrap(prepared), modules))
    }

    /// Puts the line of the scene file that leads to a shader's or a slot's error before it.
    fn blame(&self, cause: field_core::Error) -> Error {
        let (spec, compile) = (self.spec, |stage, source| self.compiler.expand(source)?.compile(stage));
        let broken: Vec<_> =
            spec.stages().filter(|&(stage, source)| compile(stage, source).is_err()).collect();
        if !broken.is_empty() {
            let verb = if broken.len() == 1 { "does" } else { "do" };
            return spec.place.error_with(format_args!("{} {verb} not compile", names(&broken)), &cause);
        }
        let works_with_blank_slots = !spec.slots.is_empty() && self.prepare(&[]).is_ok();
        let suspects = if works_with_blank_slots { &spec.slots[..] } else { &[] };
        for slot in suspects {
            if let Err(cause) = self.prepare(&[(slot.name.clone(), slot.to_source(&self.compiler))]) {
                return slot.place.error_with(format_args!("the slot `{}` cannot be set", slot.name), &cause);
            }
        }
        let faults = cause.to_diagnostics("");
        let (named, others): (Vec<_>, Vec<_>) =
            spec.stages().partition(|(_, source)| faults.iter().any(|fault| fault.file() == source.name()));
        let culprits = if named.is_empty() { others } else { named };
        spec.place.error_with(format_args!("{} cannot be used", names(&culprits)), &cause)
    }
}

fn names(stages: &[(Stage, &Source)]) -> String {
    let mut names: Vec<_> =
        stages.iter().map(|(_, source)| field_diagnostic::printable_path(source.name())).collect();
    names.dedup();
    names.join(" and ")
}

impl ProgramPlan {
    pub(crate) fn may_change(&self, of: Stored, previous: bool) -> bool {
        self.changed.contains(&Half { of, previous })
    }

    pub(crate) fn binds_any(&self, wanted: &[LiveValue]) -> bool {
        self.bindings.iter().any(|binding| binding.expression.names_any(wanted))
    }

    /// What it writes with this code. `index` is its own.
    pub(crate) fn writes_with(
        &self,
        index: usize,
        code: &Prepared,
        file: &SceneFile,
        values: &Values,
    ) -> Writes {
        Writes::of(&self.views_of_edited(index, code, file, values))
    }

    /// Such as `pass2 (sim.comp)`.
    pub(crate) fn title(&self) -> String {
        format!("{} ({})", self.spec.label, self.name)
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
            let ty = match members.type_of(key) {
                Err(_) if self.modules.slots().iter().any(|slot| **slot == **key) => {
                    return Err(place.error(format_args!(
                        "`{key}` is a slot, not a member: set it in the `slots` table"
                    )));
                }
                known => known.map_err(|error| self.error(place, error))?,
            };
            let expression = match (ty, &entry.value) {
                (Type::Sampler, TomlValue::Table(_)) => Expression::Sampler(parse_sampler(
                    &entry.fields(&["filter", "wrap"])?,
                    Sampler::default_for(Format::Rgba32f),
                )?),
                _ => Expression::new(entry, file)?,
            };
            self.bindings.push(Binding {
                member: key.clone(),
                place: place.clone(),
                expression: expression.into(),
            });
        }
        self.refuse_parts_of_whole_blocks(&members)?;
        self.bind_other_samplers(&members, file);

        let views = self.views(index, &prepared, file, values, limits)?;
        if let [bound @ .., target @ View { ty: None, .. }] = &views[..]
            && let Some(View { member, place, .. }) = bound.iter().find(|view| view.half == target.half)
        {
            let remedy = "give the image `ping-pong = true`, and bind its `.previous`";
            return Err(
                self.error(place, format_args!("`{member}` is the image that the draw goes into; {remedy}"))
            );
        }

        self.writes = Writes::of(&views);
        let is_buffer = |view: &View| matches!(view.half.of, Stored::Buffer(_));
        self.changed =
            views.iter().filter(|view| is_buffer(view) || view.may_write()).map(|view| view.half).collect();
        let writes = |binding: &Binding| {
            members.root_of(&binding.member).is_ok_and(|root| prepared.access(root).writes)
        };
        self.writes_buffers = self.bindings.iter().any(writes)
            || views.iter().filter_map(View::layout).any(|block| has_references(block));
        self.exposes_addresses |= views.iter().any(View::is_bare_address);
        Ok(views)
    }

    /// One of the two would be ignored.
    fn refuse_parts_of_whole_blocks(&self, members: &Bindings) -> Result<()> {
        for whole in self.bindings.iter().filter(|it| members.is_uniform_block(&it.member)) {
            let is_within = |it: &&Binding| {
                it.member != whole.member
                    && members.root_of(&it.member).ok() == members.root_of(&whole.member).ok()
            };
            if let Some(Binding { member, place, .. }) = self.bindings.iter().find(is_within) {
                return Err(self.error(
                    place,
                    format_args!("`{member}` is a part of `{}`, which is bound as a whole", whole.member),
                ));
            }
        }
        Ok(())
    }

    /// A sampler that the table leaves out samples as the images that it is used with do, if they agree.
    fn bind_other_samplers(&mut self, members: &Bindings, file: &SceneFile) {
        let prepared = self.modules.prepared().clone();
        let samplings: Vec<_> =
            prepared.stages().iter().flat_map(|stage| stage.reflection().samplings()).collect();
        for &(_, sampler) in &samplings {
            let binding_of =
                |name| self.bindings.iter().find(|it| members.root_of(&it.member).ok() == Some(name));
            let way_of = |texture| match *binding_of(texture)?.expression {
                Expression::Name { half: Some(Half { of: Stored::Image(image), .. }), .. } => {
                    Some(file.images[image].sampler)
                }
                _ => None,
            };
            let mut ways: Vec<_> =
                samplings.iter().filter(|it| it.1 == sampler).map(|&(texture, _)| way_of(texture)).collect();
            ways.dedup();
            if let (None, &[Some(way)]) = (binding_of(sampler), &ways[..]) {
                let (place, expression) = (self.spec.place.clone(), Expression::Sampler(way).into());
                self.bindings.push(Binding { member: sampler.into(), place, expression });
            }
        }
    }
}

/// TOML reads `pc.dt = 1` as a table `pc`. A table that is not a whole struct stands for the members under its name.
fn push_members(entry: TomlNode, bindings: &Bindings, members: &mut Vec<TomlNode>) {
    match &entry.value {
        TomlValue::Table(fields) if !fields.is_empty() && !is_whole_struct(&entry.key, fields, bindings) => {
            for field in fields {
                let key = format!("{}.{}", entry.key, field.key).into();
                push_members(field.renamed(key), bindings, members);
            }
        }
        _ => members.push(entry),
    }
}

/// A table for a member of any other type is left whole too, for its error.
fn is_whole_struct(name: &str, fields: &[TomlNode], bindings: &Bindings) -> bool {
    match bindings.type_of(name) {
        Ok(Type::Struct(_)) if bindings.is_uniform_block(name) => false,
        Ok(Type::Struct(declared)) => fields.len() >= declared.members().len(),
        other => other.is_ok(),
    }
}
