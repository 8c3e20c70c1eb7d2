//! One reading of a shader's files.

use std::sync::{Arc, OnceLock};

use field_core::Error;
use field_diagnostic::suggest;
use field_glsl::{Compiled, Compiler, Expanded, FileRead, Source, Stage};
use field_program::Recipe;
use field_push::Reflection;
use field_spirv::Module;

use crate::Report;
use crate::build::{Texts, Words};
use crate::push_members::PushMembers;

type Amend = dyn Fn(&mut Module, &Texts, &Words) -> field_spirv::Result<()> + Send + Sync;

/// A change to each stage that counts as part of its source, and so comes before the recipe.
#[derive(Clone)]
pub struct Amendment(pub(crate) Arc<Amend>);

impl Amendment {
    /// `amend` is also given what [`Modules`](crate::Modules) gives as `texts` and `words_of_slots`.
    pub fn new(
        amend: impl Fn(&mut Module, &Texts, &Words) -> field_spirv::Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(amend))
    }
}

impl std::fmt::Debug for Amendment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Amendment")
    }
}

/// What stays the same through every reload of a shader.
#[derive(Clone, Debug)]
pub(crate) struct Sources {
    pub(crate) stages: Vec<(Stage, Source)>,
    pub(crate) compiler: Compiler,
    pub(crate) recipe: Recipe,
    pub(crate) amendments: Vec<Amendment>,
    pub(crate) is_watched: bool,
}

#[derive(Debug)]
pub(crate) struct Stages {
    pub(crate) name: String,
    pub(crate) sources: Arc<Sources>,
    /// With their slots blank.
    pub(crate) each: Vec<(Stage, Expanded)>,
    /// A name that two stages share is one slot.
    pub(crate) slots: Vec<String>,
    pub(crate) files: Vec<FileRead>,
}

/// One stage, compiled with the slots that hold GLSL. StackSL is spliced in afterwards, so an edit of it reuses this.
#[derive(Debug)]
pub(crate) struct Unit {
    /// Kept so that an edit of one slot does not read the includes of the others again.
    pub(crate) filled: Expanded,
    pub(crate) compiled: Compiled,
    push_members: OnceLock<PushMembers>,
}

pub(crate) fn name_of(stages: &[(Stage, Source)]) -> String {
    stages.iter().map(|(_, source)| source.name()).collect::<Vec<_>>().join(" and ")
}

impl Stages {
    /// Reads the files, and lists them whether or not that succeeds.
    pub(crate) fn read(sources: &Arc<Sources>) -> (Result<Arc<Self>, Report>, Vec<FileRead>) {
        let (mut each, mut slots, mut files, mut faults) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (stage, source) in &sources.stages {
            match sources.compiler.expand(source) {
                Ok(expanded) => {
                    let new = expanded.slots().iter().filter(|name| !slots.contains(*name));
                    slots.extend(new.cloned().collect::<Vec<_>>());
                    files.extend(expanded.files());
                    each.push((*stage, expanded));
                }
                Err(error) => {
                    files.extend_from_slice(error.files());
                    faults.extend_from_slice(error.diagnostics());
                }
            }
        }
        let stages = Self {
            name: name_of(&sources.stages),
            sources: sources.clone(),
            each,
            slots,
            files: files.clone(),
        };
        (if faults.is_empty() { Ok(stages.into()) } else { Err(Report::new(faults)) }, files)
    }

    pub(crate) fn index_of(&self, slot: &str) -> Option<usize> {
        self.slots.iter().position(|name| name == slot)
    }

    pub(crate) fn no_such_slot(&self, name: &str) -> Error {
        let (shader, shown) = (self.name.escape_debug(), name.escape_debug());
        Error::Binding(match &self.slots[..] {
            [] => format!("{shader} has no slots; to add one, write `{{{{ stack.auto.{shown} }}}}` in it"),
            slots => {
                format!("{shader} has no slot `{shown}`{}", suggest(name, slots.iter().map(String::as_str)))
            }
        })
    }
}

impl Unit {
    pub(crate) fn new(filled: Expanded, compiled: Compiled) -> Self {
        Self { filled, compiled, push_members: OnceLock::new() }
    }

    pub(crate) fn has_slot(&self, name: &str) -> bool {
        self.compiled.slots().iter().any(|slot| slot == name)
    }

    /// A module that cannot be reflected has none, and is refused when it is prepared.
    pub(crate) fn push_members(&self) -> &PushMembers {
        self.push_members
            .get_or_init(|| PushMembers::new(Reflection::of(self.compiled.module(), &[]).ok().as_ref()))
    }
}
