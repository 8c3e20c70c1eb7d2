//! How a program's SPIR-V becomes a [`Prepared`].

use std::fmt;
use std::sync::Arc;

use field_core::{Diagnostics, Error, Result};
use field_push::Reflection;
use field_spirv::{Module, Rewrite};

use crate::passes::{CompleteColour, PushIndices};
use crate::{Prepared, PreparedStage, fit, separate_bindings};

/// The pipeline that a program is for, which decides what it may declare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// A pipeline of your own making. It may have any stages, inputs and descriptors.
    Own,
    /// One compute shader, with only such descriptors as can be bound by name.
    Kernel,
    /// A vertex and a fragment shader with such descriptors, no vertex inputs and one colour.
    Draw {
        /// Whether its vertices are points, which need a size.
        has_points: bool,
    },
}

/// All that goes into a [`Prepared`] but the code, so that each edit of a program is treated as the first version was.
#[derive(Clone)]
#[must_use]
pub struct Recipe {
    name: Arc<str>,
    purpose: Purpose,
    constants: Vec<(u32, u32)>,
    passes: Vec<Arc<dyn Rewrite>>,
}

impl Recipe {
    /// A recipe with the passes that this purpose always has. Messages call the program `name`.
    pub fn new(name: &str, purpose: Purpose) -> Self {
        let recipe =
            Self { name: name.into(), purpose, constants: Vec::new(), passes: Vec::new() }.pass(PushIndices);
        if matches!(purpose, Purpose::Draw { .. }) { recipe.pass(CompleteColour) } else { recipe }
    }

    /// Sets a 32-bit specialization constant.
    pub fn constant(mut self, id: u32, bits: u32) -> Self {
        self.constants.push((id, bits));
        self
    }

    /// Adds a pass, which every stage goes through after the passes that were added before.
    pub fn pass(mut self, pass: impl Rewrite + 'static) -> Self {
        self.passes.push(Arc::new(pass));
        self
    }

    /// Reflects, checks and rewrites the stages of one pipeline.
    ///
    /// # Errors
    /// If a stage cannot be read, does not fit the purpose or the other stage, or is refused by a pass.
    pub fn prepare(&self, mut stages: Vec<Module>) -> Result<Prepared> {
        if self.purpose != Purpose::Own {
            separate_bindings(&mut stages);
        }
        let names: Vec<_> = stages.iter().map(|module| self.name_of(module, stages.len())).collect();
        let reflect = |module: &Module, name: &str| {
            Reflection::of(module, &self.constants).map_err(|error| placed(error, name))
        };
        let as_written = stages.iter().zip(&names).map(|(module, name)| reflect(module, name));
        let as_written = as_written.collect::<Result<Vec<_>>>()?;
        fit::check(self.purpose, &as_written, &names).map_err(|error| placed(error, &self.name))?;

        let (mut prepared, mut warnings) = (Vec::new(), Diagnostics::default());
        for ((written, as_written), name) in stages.into_iter().zip(as_written).zip(names) {
            let (mut module, as_written, mut remarks) = (written.clone(), Arc::new(as_written), Vec::new());
            for pass in &self.passes {
                pass.rewrite(&mut module, &mut remarks).map_err(|fault| placed(fault.into(), &name))?;
            }
            warnings.extend(remarks.into_iter().collect::<Diagnostics>().or_in_file(&name));
            let reflection =
                if module == written { as_written.clone() } else { Arc::new(reflect(&module, &name)?) };
            prepared.push(PreparedStage::new(name, module, as_written, reflection));
        }
        Ok(Prepared {
            name: self.name.clone(),
            purpose: self.purpose,
            stages: prepared,
            constants: self.constants.clone(),
            warnings,
        })
    }

    /// Of several stages, each goes by its own file.
    fn name_of(&self, stage: &Module, stages: usize) -> Arc<str> {
        let place = if stages > 1 { stage.place_of_main() } else { None };
        place.map_or_else(|| self.name.clone(), |place| place.file)
    }
}

fn placed(error: Error, file: &str) -> Error {
    match error {
        Error::Shader(faults) => Error::Shader(faults.or_in_file(file)),
        other => other,
    }
}

impl fmt::Debug for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recipe")
            .field("name", &self.name)
            .field("purpose", &self.purpose)
            .finish_non_exhaustive()
    }
}
