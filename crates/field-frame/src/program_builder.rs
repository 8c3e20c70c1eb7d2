use std::marker::PhantomData;
#[cfg(feature = "glsl")]
use std::path::Path;

use ash::vk::{self, ShaderStageFlags as Stage};
use field_core::{Error, Instrument, Result};
#[cfg(feature = "glsl")]
use field_glsl::{Compiler, Source};
#[cfg(feature = "glsl")]
use field_slot::{Shader, SlotSource};

#[cfg(feature = "glsl")]
use crate::live::GlslOptions;
use crate::pipeline::Recipe;
use crate::steps::Joined;
use crate::{Blend, Compute, Draw, Gpu, Graphics, Kernel, Program, Topology};

const COMPUTE: &[Stage] = &[Stage::COMPUTE];
const GRAPHICS: &[Stage] = &[Stage::VERTEX, Stage::FRAGMENT];

/// How to make a [`Kernel`] or a [`Draw`].
#[must_use]
pub struct ProgramBuilder<K> {
    recipe: Recipe,
    code: Code,
    #[cfg(feature = "glsl")]
    glsl: GlslOptions,
    kind: PhantomData<K>,
}

enum Code {
    Spirv(Vec<Vec<u32>>),
    #[cfg(feature = "glsl")]
    Glsl(Box<Shader>),
}

impl Kernel {
    /// A kernel from a GLSL file.
    #[cfg(feature = "glsl")]
    pub fn glsl_file(path: impl AsRef<Path>) -> ProgramBuilder<Compute> {
        Self::glsl(Source::file(path))
    }

    /// A kernel from GLSL.
    #[cfg(feature = "glsl")]
    pub fn glsl(source: Source) -> ProgramBuilder<Compute> {
        ProgramBuilder::new(source.name(), COMPUTE, Code::Glsl(Shader::compute(source.clone()).into()))
    }

    /// A kernel from SPIR-V that has kept its names.
    ///
    /// # Safety
    /// The words are a valid module for Vulkan.
    pub unsafe fn spirv(name: &str, words: &[u32]) -> ProgramBuilder<Compute> {
        ProgramBuilder::new(name, COMPUTE, Code::Spirv(vec![words.to_vec()]))
    }
}

impl Draw {
    /// A draw from two GLSL files.
    #[cfg(feature = "glsl")]
    pub fn glsl_files(vertex: impl AsRef<Path>, fragment: impl AsRef<Path>) -> ProgramBuilder<Graphics> {
        Self::glsl(Source::file(vertex), Source::file(fragment))
    }

    /// A draw from GLSL.
    #[cfg(feature = "glsl")]
    pub fn glsl(vertex: Source, fragment: Source) -> ProgramBuilder<Graphics> {
        let shader = Shader::graphics(vertex.clone(), fragment);
        ProgramBuilder::new(vertex.name(), GRAPHICS, Code::Glsl(shader.into()))
    }

    /// A draw from SPIR-V that has kept its names.
    ///
    /// # Safety
    /// The words are valid modules for Vulkan.
    pub unsafe fn spirv(name: &str, vertex: &[u32], fragment: &[u32]) -> ProgramBuilder<Graphics> {
        ProgramBuilder::new(name, GRAPHICS, Code::Spirv(vec![vertex.to_vec(), fragment.to_vec()]))
    }
}

impl ProgramBuilder<Graphics> {
    /// How its colour joins what is already there.
    pub fn blend(mut self, blend: Blend) -> Self {
        self.recipe.blend = blend;
        self
    }

    /// What its vertices make.
    pub fn topology(mut self, topology: Topology) -> Self {
        self.recipe.topology = topology;
        self
    }
}

impl<K> ProgramBuilder<K> {
    fn new(name: &str, stages: &'static [Stage], code: Code) -> Self {
        let (blend, topology) = Default::default();
        Self {
            recipe: Recipe {
                name: name.into(),
                stages,
                joined: Vec::new(),
                constants: Vec::new(),
                blend,
                topology,
                may_be_inlined: matches!(code, Code::Spirv(_)),
            },
            code,
            #[cfg(feature = "glsl")]
            glsl: GlslOptions::default(),
            kind: PhantomData,
        }
    }

    /// The name that errors and timings use.
    pub fn name(mut self, name: &str) -> Self {
        self.recipe.name = name.into();
        self
    }

    /// Offers an instrument, which the shader takes with `{% property "NAME" %}`.
    pub fn with(mut self, instrument: &(impl Instrument + ?Sized)) -> Self {
        self.recipe.joined.push(Joined { instrument: instrument.share(), name: instrument.name().into() });
        self
    }

    /// Sets a 32-bit specialization constant. Ids from 900 up belong to slots and instruments.
    pub fn constant(mut self, id: u32, bits: u32) -> Self {
        self.recipe.constants.push((id, bits));
        self
    }

    /// Compiles with these defines, properties and includes.
    #[cfg(feature = "glsl")]
    pub fn compiler(mut self, compiler: Compiler) -> Self {
        self.glsl.compiler = compiler;
        self
    }

    /// Gives a slot its first text, so that step 0 already runs it. An error in it fails the build.
    #[cfg(feature = "glsl")]
    pub fn slot(mut self, name: &str, source: impl Into<SlotSource>) -> Self {
        self.glsl.slots.push((name.to_owned(), source.into()));
        self
    }

    /// Reloads the shader whenever one of its files or includes is saved.
    #[cfg(feature = "glsl")]
    pub fn watch(mut self) -> Self {
        self.glsl.watch = true;
        self
    }

    /// Compiles it, and checks that the device can run it.
    pub fn build(self, gpu: &Gpu) -> Result<Program<K>> {
        let (recipe, device) = (&self.recipe, gpu.device());
        let name = recipe.name.clone();
        if recipe.stages == GRAPHICS && !gpu.queue.properties.queue_flags.contains(vk::QueueFlags::GRAPHICS) {
            return Err(Error::Unsupported(format!(
                "{name} cannot be drawn: {} only computes",
                device.properties().name
            )));
        }
        for (index, joined) in recipe.joined.iter().enumerate() {
            joined.instrument.device().require_same(device, &joined.name)?;
            if recipe.joined[..index].iter().any(|other| other.name == joined.name) {
                return Err(Error::Invalid(format!(
                    "{name} was given two instruments named {}",
                    joined.name
                )));
            }
        }
        #[cfg(feature = "glsl")]
        let mut live = None;
        let (pipeline, bindings) = match self.code {
            Code::Spirv(code) => {
                #[cfg(feature = "glsl")]
                self.glsl.require_no_slots(&name)?;
                let code: Vec<_> = code.iter().map(Vec::as_slice).collect();
                // SAFETY: the caller of `spirv` vouched for the code.
                unsafe { recipe.build(device, &code, &[]) }?
            }
            #[cfg(feature = "glsl")]
            Code::Glsl(shader) => {
                let (part, built) = self.glsl.start(*shader, self.recipe, gpu)?;
                live = Some(part);
                built
            }
        };
        Ok(Program {
            name,
            pipeline,
            bindings,
            #[cfg(feature = "glsl")]
            live,
            kind: PhantomData,
        })
    }
}
