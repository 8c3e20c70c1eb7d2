//! What a live shader is made of.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use field_core::{Error, Result};
use field_glsl::{Compiler, FileRead, Source, Stage};
use field_memory::Memory;

use crate::bind::{Failure, Make, Notes, bind};
use crate::stages::Stages;
use crate::state::{SlotState, State};
use crate::{Live, Modules, SlotSource};

/// The stages of one pipeline, with what they are compiled with and the first text of their slots.
#[derive(Clone, Debug)]
#[must_use]
pub struct Shader {
    pub(crate) stages: Vec<(Stage, Source)>,
    pub(crate) compiler: Compiler,
    pub(crate) watch: bool,
    slots: BTreeMap<String, SlotSource>,
}

impl Shader {
    /// A compute shader.
    pub fn compute(source: Source) -> Self {
        Self::new(vec![(Stage::Compute, source)])
    }

    /// A vertex and a fragment shader. A slot name that both use is one slot.
    pub fn graphics(vertex: Source, fragment: Source) -> Self {
        Self::new(vec![(Stage::Vertex, vertex), (Stage::Fragment, fragment)])
    }

    fn new(stages: Vec<(Stage, Source)>) -> Self {
        Self { stages, compiler: Compiler::new(), watch: false, slots: BTreeMap::new() }
    }

    /// Sets the properties, macros and includes to compile with.
    pub fn compiler(self, compiler: Compiler) -> Self {
        Self { compiler, ..self }
    }

    /// Gives a slot its text for the first compile. Slots without one start blank, and return zero.
    pub fn slot(mut self, name: impl Into<String>, source: impl Into<SlotSource>) -> Self {
        self.slots.insert(name.into(), source.into());
        self
    }

    /// Reloads the shader whenever one of its files or includes is saved.
    pub fn watch(self) -> Self {
        Self { watch: true, ..self }
    }

    /// Compiles the stages with their slots, on this thread and without a device.
    ///
    /// # Errors
    /// [`Error::Shader`] with the report, if a stage or a slot has an error. [`Error::Binding`] for a slot that
    /// the shader does not have.
    pub fn check(&self) -> Result<Modules> {
        let (state, (), _) = self.first_build(&mut |_| Ok(()))?;
        Ok(Modules { build: state.running, constants: Vec::new() })
    }

    /// Compiles the shader and makes its first pipeline, on this thread. Later pipelines are made by the same
    /// function on a background thread, and it may refuse one with an error.
    ///
    /// # Errors
    /// As [`check`](Self::check), or what `make` returns.
    pub fn start<P: Send + 'static>(
        self,
        memory: &Memory,
        make: impl FnMut(&Modules) -> Result<P> + Send + 'static,
    ) -> Result<(Live<P>, P)> {
        Live::start(self, memory, make)
    }

    pub(crate) fn name(&self) -> String {
        self.stages.iter().map(|(_, source)| source.name()).collect::<Vec<_>>().join(" and ")
    }

    pub(crate) fn first_build<P>(&self, make: &mut Make<'_, P>) -> Result<(State, P, Vec<FileRead>)> {
        let start = Instant::now();
        let (stages, files) = Stages::read(self);
        let stages = Arc::new(stages.map_err(|report| report.into_error())?);
        let mut slots: BTreeMap<_, _> =
            stages.slots.iter().map(|name| (name.clone(), SlotState::new(name))).collect();
        for (name, source) in &self.slots {
            let slot = slots.get_mut(name).ok_or_else(|| no_such_slot(&stages, name))?;
            let (mut edit, read) = slot.wanted.next(source.clone());
            edit.is_empty_file = !read.is_empty() && edit.text.trim().is_empty();
            slot.want(Arc::new(edit), read);
        }
        let edits = slots.iter().map(|(name, slot)| (name.clone(), slot.wanted.clone())).collect();
        let mut notes = Notes::default();
        // The caller's own error is handed back as it is, not as a report.
        let mut refusal = None;
        let mut make =
            |build: &_| make(build).map_err(|error| Error::Shader(refusal.insert(error).to_string()));
        let bound = bind(&stages, &edits, None, &mut make, &mut notes);
        let bound = bound.map_err(|(Failure::Shader(report) | Failure::Slot(report))| {
            refusal.unwrap_or_else(|| report.into_error())
        })?;
        let pipeline =
            bound.pipeline.ok_or_else(|| Error::Shader(format!("{} gave no pipeline", stages.name)))?;
        let mut state = State::new(bound.build, slots);
        notes.timing.total = start.elapsed();
        state.report.replace_with(state.running.shader_report(), notes.timing);
        state.settle(&edits, BTreeMap::new(), notes);
        Ok((state, pipeline, files))
    }
}

pub(crate) fn no_such_slot(stages: &Stages, name: &str) -> Error {
    let (shader, name) = (stages.name.escape_debug(), name.escape_debug());
    Error::Binding(match &stages.slots[..] {
        [] => format!("{shader} has no slots; to add one, write `{{{{ stack.auto.{name} }}}}` in it"),
        slots => format!("{shader} has no slot `{name}`; it has `{}`", slots.join("`, `")),
    })
}
