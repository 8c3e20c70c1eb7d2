//! A program as it is given to a guard.

use std::borrow::Cow;
use std::sync::Arc;

use field_core::Result;
use field_spirv::Module;

use crate::Texts;

/// The stages of one pipeline: a compute shader, or a vertex and a fragment shader.
#[derive(Clone, Debug)]
#[must_use]
pub struct Shaders<'a> {
    pub(crate) name: Arc<str>,
    pub(crate) stages: Vec<Cow<'a, Module>>,
    /// `None` if the caller has not said what they will be.
    pub(crate) constants: Option<Vec<(u32, u32)>>,
    pub(crate) texts: Texts,
    pub(crate) draws_into_image: bool,
}

impl<'a> Shaders<'a> {
    /// Stages in SPIR-V. Faults have lines if it was compiled with them, as by `glslangValidator -g`.
    pub fn new(name: &str, stages: &[&[u32]]) -> Result<Self> {
        let stages =
            stages.iter().map(|words| Module::new(words).map(Cow::Owned).map_err(|why| why.in_file(name)));
        Ok(Self { stages: stages.collect::<Result<_, _>>()?, ..Self::from_modules(name, []) })
    }

    /// Stages that have been parsed already.
    pub fn from_modules(name: &str, stages: impl IntoIterator<Item = &'a Module>) -> Self {
        let stages = stages.into_iter().map(Cow::Borrowed).collect();
        Self { name: name.into(), stages, constants: None, texts: Texts::new(), draws_into_image: false }
    }

    /// The 32-bit specialization constants that the pipeline will be given, as pairs of an id and a value. They decide
    /// the lengths of arrays, and say which code is an instrument's. Without this call, that is told from the names of
    /// the constants, and each instrument's must be set to its address.
    pub fn constants(self, constants: &[(u32, u32)]) -> Self {
        Self { constants: Some(constants.to_vec()), ..self }
    }

    /// Says whether a draw's colours are kept in an image, where a NaN is a fault.
    pub fn drawing_into_image(self, draws_into_image: bool) -> Self {
        Self { draws_into_image, ..self }
    }

    /// The texts of its files, so that a fault can show its line.
    pub fn texts(self, texts: Texts) -> Self {
        Self { texts, ..self }
    }
}
