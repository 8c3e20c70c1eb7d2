use std::marker::PhantomData;
#[cfg(feature = "glsl")]
use std::path::Path;
use std::sync::Arc;

use field_core::{Instrument, Result};
#[cfg(feature = "glsl")]
use field_glsl::{Compiler, Source};
use field_guard::Guard;
use field_program::passes::Unfold;
use field_program::{Purpose, Recipe};
#[cfg(feature = "glsl")]
use field_slot::{Shader, SlotSource};
use field_spirv::{Module, Rewrite};

use crate::guarding::GuardChoice;
use crate::pipeline::Blueprint;
use crate::prepared::PreparedCode;
use crate::steps::Joined;
use crate::{Blend, Compute, Draw, Gpu, Graphics, Kernel, PreparedProgram, Program, Topology};

/// The specialization constants of instruments count up from here, two to each.
#[cfg(feature = "glsl")]
const FIRST_INSTRUMENT_CONSTANT: u32 = 1000;

/// How to make a [`Kernel`] or a [`Draw`].
#[must_use]
pub struct ProgramBuilder<K> {
    blueprint: Blueprint,
    code: GivenCode,
    is_draw: bool,
    passes: Vec<Arc<dyn Rewrite>>,
    constants: Vec<(u32, u32)>,
    #[cfg(feature = "glsl")]
    glsl: GlslOptions,
    kind: PhantomData<K>,
}

enum GivenCode {
    Spirv(Vec<Vec<u32>>),
    #[cfg(feature = "glsl")]
    Glsl(Box<Shader>),
}

#[cfg(feature = "glsl")]
#[derive(Default)]
struct GlslOptions {
    compiler: Compiler,
    slots: Vec<(String, SlotSource)>,
    watch: bool,
}

#[cfg(feature = "glsl")]
impl GlslOptions {
    fn apply(self, shader: Shader, joined: &[Joined]) -> Shader {
        let mut compiler = self
            .compiler
            .property_advice("a probe, stats or a pool becomes a property through the builder's `with`");
        for (id, Joined { instrument, name }) in (FIRST_INSTRUMENT_CONSTANT..).step_by(2).zip(joined) {
            compiler = compiler.property(&**name, instrument.glsl(id));
        }
        let shader = if self.watch { shader.watch() } else { shader }.compiler(compiler);
        self.slots.into_iter().fold(shader, |shader, (name, source)| shader.slot(name, source))
    }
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
        ProgramBuilder::new(source.name(), false, GivenCode::Glsl(Shader::compute(source.clone()).into()))
    }

    /// A kernel from SPIR-V that has kept its names.
    ///
    /// # Safety
    /// The words are a valid module for Vulkan.
    pub unsafe fn spirv(name: &str, words: &[u32]) -> ProgramBuilder<Compute> {
        ProgramBuilder::new(name, false, GivenCode::Spirv(vec![words.to_vec()]))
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
        ProgramBuilder::new(vertex.name(), true, GivenCode::Glsl(shader.into()))
    }

    /// A draw from SPIR-V that has kept its names.
    ///
    /// # Safety
    /// The words are valid modules for Vulkan.
    pub unsafe fn spirv(name: &str, vertex: &[u32], fragment: &[u32]) -> ProgramBuilder<Graphics> {
        ProgramBuilder::new(name, true, GivenCode::Spirv(vec![vertex.to_vec(), fragment.to_vec()]))
    }
}

impl ProgramBuilder<Compute> {
    /// Makes the shader see the rows of a [`Folded`](crate::Folded) dispatch as one long row, so that
    /// `gl_GlobalInvocationID.x` counts every invocation once. Dispatch it only as `Folded`, or along x alone.
    pub fn folded(self) -> Self {
        // SAFETY: this pass keeps a module valid.
        unsafe { self.pass(Unfold) }
    }
}

impl ProgramBuilder<Graphics> {
    /// How its colour joins what is already there.
    pub fn blend(mut self, blend: Blend) -> Self {
        self.blueprint.blend = blend;
        self
    }

    /// What its vertices make.
    pub fn topology(mut self, topology: Topology) -> Self {
        self.blueprint.topology = topology;
        self
    }
}

impl<K> ProgramBuilder<K> {
    fn new(name: &str, is_draw: bool, code: GivenCode) -> Self {
        let (blend, topology) = Default::default();
        let may_be_inlined = matches!(code, GivenCode::Spirv(_));
        Self {
            blueprint: Blueprint {
                name: name.into(),
                joined: Vec::new(),
                guard: None,
                blend,
                topology,
                may_be_inlined,
            },
            code,
            is_draw,
            passes: Vec::new(),
            constants: Vec::new(),
            #[cfg(feature = "glsl")]
            glsl: GlslOptions::default(),
            kind: PhantomData,
        }
    }

    /// The name that errors and timings use.
    pub fn name(mut self, name: &str) -> Self {
        self.blueprint.name = name.into();
        self
    }

    /// Offers an instrument, which the shader takes with `{% property "NAME" %}`.
    pub fn with(mut self, instrument: &(impl Instrument + ?Sized)) -> Self {
        self.blueprint.joined.push(Joined::new(instrument));
        self
    }

    /// Adds the guard's checks to it, now and after every edit, so that it can run without `unsafe`. Code that cannot be
    /// guarded fails the build, or is refused as an edit.
    pub fn guard(mut self, guard: &Guard) -> Self {
        self.blueprint.guard = Some(GuardChoice { guard: guard.clone(), is_required: true });
        self
    }

    /// Sets a 32-bit specialization constant. Ids from 900 up belong to slots and instruments.
    pub fn constant(mut self, id: u32, bits: u32) -> Self {
        self.constants.push((id, bits));
        self
    }

    /// Runs a pass over the SPIR-V of each stage, now and after every edit.
    ///
    /// # Safety
    /// The pass leaves a valid module valid.
    pub unsafe fn pass(mut self, pass: impl Rewrite + 'static) -> Self {
        self.passes.push(Arc::new(pass));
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

    /// Does all that needs no device: it compiles, rewrites and checks the shaders.
    pub fn prepare(self) -> Result<PreparedProgram<K>> {
        let Blueprint { name, topology, .. } = &self.blueprint;
        let purpose = if self.is_draw {
            Purpose::Draw { has_points: *topology == Topology::Points }
        } else {
            Purpose::Kernel
        };
        let recipe = self
            .constants
            .iter()
            .fold(Recipe::new(name, purpose), |recipe, &(id, bits)| recipe.constant(id, bits));
        let recipe = self.passes.into_iter().fold(recipe, Recipe::pass);
        let code = match self.code {
            GivenCode::Spirv(stages) => {
                #[cfg(feature = "glsl")]
                if let Some((slot, _)) = self.glsl.slots.first() {
                    return Err(crate::live::no_slots(name, slot));
                }
                let stages =
                    stages.iter().map(|words| Module::new(words).map_err(|fault| fault.in_file(&**name)));
                PreparedCode::Spirv(recipe.prepare(stages.collect::<Result<_, _>>()?)?.into())
            }
            #[cfg(feature = "glsl")]
            GivenCode::Glsl(shader) => PreparedCode::Glsl(
                self.glsl.apply(shader.recipe(recipe), &self.blueprint.joined).prepare()?.into(),
            ),
        };
        Ok(PreparedProgram { blueprint: self.blueprint, code, kind: PhantomData })
    }

    /// Compiles it, and checks that the device can run it.
    pub fn build(self, gpu: &Gpu) -> Result<Program<K>> {
        self.prepare()?.build(gpu)
    }
}
