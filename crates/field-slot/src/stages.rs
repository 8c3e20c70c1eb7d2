//! One reading of a shader's files, and the push members that its slots can read.

use std::sync::OnceLock;

use field_glsl::{Expanded, FileRead, Stage};
use field_push::{Reflection, Type};
use stacksl::{Externals, MemberType};

use crate::{Diagnostic, Report, Shader};

#[derive(Debug)]
pub(crate) struct Stages {
    pub(crate) name: String,
    /// With their slots blank.
    pub(crate) each: Vec<(Stage, Expanded)>,
    /// A name that two stages share is one slot.
    pub(crate) slots: Vec<String>,
    /// By stage. It is known once the shader has compiled, so that an edit of a slot compiles only once.
    push_blocks: OnceLock<Vec<Externals>>,
}

pub(crate) fn shader_report(error: &field_glsl::Error) -> Report {
    Report::new(error.diagnostics().iter().map(|found| Diagnostic::from_glsl(found, None)))
}

impl Stages {
    /// Reads the files, and lists them whether or not that succeeds.
    pub(crate) fn read(shader: &Shader) -> (Result<Self, Report>, Vec<FileRead>) {
        let (mut each, mut slots, mut files, mut faults) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (stage, source) in &shader.stages {
            match shader.compiler.expand(source) {
                Ok(expanded) => {
                    let new = expanded.slots().iter().filter(|name| !slots.contains(*name));
                    slots.extend(new.cloned().collect::<Vec<_>>());
                    files.extend(expanded.files());
                    each.push((*stage, expanded));
                }
                Err(error) => {
                    files.extend_from_slice(error.files());
                    faults.extend(shader_report(&error).diagnostics);
                }
            }
        }
        let stages = Self { name: shader.name(), each, slots, push_blocks: OnceLock::new() };
        (if faults.is_empty() { Ok(stages) } else { Err(Report::new(faults)) }, files)
    }

    pub(crate) fn index_of(&self, slot: &str) -> Option<usize> {
        self.slots.iter().position(|name| name == slot)
    }

    /// The push block of the first stage that has this slot. It is empty until the shader has compiled.
    pub(crate) fn push_block(&self, slot: &str) -> &Externals {
        static NONE: OnceLock<Externals> = OnceLock::new();
        let stage =
            self.each.iter().position(|(_, expanded)| expanded.slots().iter().any(|name| name == slot));
        let known = stage.and_then(|stage| self.push_blocks.get()?.get(stage));
        known.unwrap_or_else(|| NONE.get_or_init(Externals::none))
    }

    /// Makes sure that the shader compiles with its slots blank, unless it has compiled before.
    pub(crate) fn verify(&self) -> Result<(), Report> {
        if self.push_blocks.get().is_some() {
            return Ok(());
        }
        let compiled: Result<Vec<_>, _> =
            self.each.iter().map(|(stage, blank)| blank.compile(*stage)).collect();
        self.learn(compiled.map_err(|error| shader_report(&error))?.iter().map(|stage| stage.words()))
    }

    /// Notes the push blocks of the compiled stages.
    pub(crate) fn learn<'a>(&self, stages: impl Iterator<Item = &'a [u32]>) -> Result<(), Report> {
        if self.push_blocks.get().is_none() {
            let blocks = stages.zip(&self.each).map(|(words, (_, expanded))| match expanded.slots() {
                [] => Ok(Externals::none()),
                _ => Reflection::new(words).map(|reflection| externals(&reflection)),
            });
            let blocks = blocks.collect::<Result<_, _>>();
            let blocks = blocks.map_err(|error| Report::new([Diagnostic::error(&self.name, error)]))?;
            self.push_blocks.get_or_init(|| blocks);
        }
        Ok(())
    }
}

fn externals(reflection: &Reflection) -> Externals {
    // No device takes a block near this size, and listing each element of a huge array would take for ever.
    let Some(block) = reflection.push_block().filter(|block| block.size() <= 1 << 14) else {
        return Externals::none();
    };
    let empty = Externals::block(block.instance_name().unwrap_or_default());
    block.members().iter().fold(empty, |block, member| add(block, member.name(), member.ty()))
}

fn add(block: Externals, path: &str, ty: &Type) -> Externals {
    match ty {
        Type::Scalar(_) => block.member(path, MemberType::Components(1)),
        Type::Vector { len, .. } => block.member(path, MemberType::Components(*len as u8)),
        Type::Reference { .. } => block.member(path, MemberType::BufferReference),
        Type::Matrix { columns, rows, .. } => (0..*columns).fold(block, |block, column| {
            block.member(&format!("{path}[{column}]"), MemberType::Components(*rows as u8))
        }),
        Type::Array { element, len, .. } => {
            (0..*len).fold(block, |block, index| add(block, &format!("{path}[{index}]"), element))
        }
        Type::Struct(fields) => (fields.members().iter())
            .fold(block, |block, field| add(block, &format!("{path}.{}", field.name()), field.ty())),
        _ => block.member(path, MemberType::Other),
    }
}
