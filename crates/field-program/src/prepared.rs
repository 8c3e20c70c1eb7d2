//! A program that lacks only a device.

use std::sync::Arc;

use field_core::{Diagnostic, Diagnostics, Result};
use field_push::{Access, Bindings, Calls, Reflection};
use field_spirv::Module;

use crate::Purpose;

/// The stages of one pipeline, rewritten and checked as far as they can be without a device.
#[derive(Clone, Debug)]
pub struct Prepared {
    pub(crate) name: Arc<str>,
    pub(crate) purpose: Purpose,
    pub(crate) stages: Vec<PreparedStage>,
    pub(crate) constants: Vec<(u32, u32)>,
    pub(crate) warnings: Diagnostics,
}

/// One stage of a [`Prepared`].
#[derive(Clone, Debug)]
pub struct PreparedStage {
    name: Arc<str>,
    module: Module,
    words: Vec<u32>,
    as_written: Arc<Reflection>,
    reflection: Arc<Reflection>,
}

impl Prepared {
    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The stages, in the order in which they were given.
    pub fn stages(&self) -> &[PreparedStage] {
        &self.stages
    }

    /// The recipe's specialization constants, as pairs of an id and a value. Every stage must be given them.
    pub fn constants(&self) -> &[(u32, u32)] {
        &self.constants
    }

    /// What the passes remarked on.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// New bindings for all the stages together, with nothing bound. For [`Purpose::Own`] they leave uniform blocks,
    /// images and samplers to you.
    ///
    /// # Errors
    /// If the stages disagree on a member, a block or an image.
    pub fn bindings(&self) -> Result<Bindings> {
        let stages = self.stages.iter().map(PreparedStage::reflection);
        if self.purpose == Purpose::Own {
            Bindings::new(stages)
        } else {
            Bindings::with_all_descriptors(stages)
        }
    }

    /// Whether any stage, as it was written, can reach a function of this name.
    pub fn calls(&self, function: &str) -> bool {
        self.stages.iter().any(|stage| stage.as_written.calls(function) != Calls::Never)
    }

    /// What the stages, as they were written, may do to what is bound to a block, an image or a push member.
    pub fn access(&self, name: &str) -> Access {
        self.stages.iter().fold(Access::default(), |all, stage| all | stage.as_written.access(name))
    }
}

impl PreparedStage {
    pub(crate) fn new(
        name: Arc<str>,
        module: Module,
        as_written: Arc<Reflection>,
        reflection: Arc<Reflection>,
    ) -> Self {
        Self { name, words: module.words_without_lines(), module, as_written, reflection }
    }

    /// What messages call it: the program's name, or its own file where there are several stages.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The SPIR-V for the driver.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The same code with its lines, of which a `SourceMap` can be made.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The interface of [`words`](Self::words), and what those need of a device.
    pub fn reflection(&self) -> &Reflection {
        &self.reflection
    }

    /// The reflection from before the passes, which counts only the author's own calls.
    #[doc(hidden)]
    pub fn as_written(&self) -> &Reflection {
        &self.as_written
    }
}
