use std::marker::PhantomData;
#[cfg(feature = "glsl")]
use std::path::Path;
use std::sync::Arc;

use field_core::{Format, Instrument, Result};
#[cfg(feature = "glsl")]
use field_glsl::{Compiler, ShaderLanguage, Source, Stage};
use field_guard::Guard;
use field_inspect::Inspector;
use field_program::passes::Unfold;
use field_program::{Purpose, Recipe};
#[cfg(feature = "glsl")]
use field_slot::{Amendment, Shader, SlotSource};
use field_spirv::{ConstantValue, Module, Rewrite, Specialization};

use crate::guarding::GuardChoice;
use crate::pipeline::Blueprint;
use crate::prepared::PreparedCode;
use crate::steps::Joined;
use crate::{Blend, Compute, Draw, Gpu, Graphics, Kernel, PreparedProgram, Program, Topology};

/// How to make a [`Kernel`] or a [`Draw`].
#[must_use]
pub struct ProgramBuilder<K> {
    blueprint: Blueprint,
    code: GivenCode,
    is_draw: bool,
    passes: Vec<Arc<dyn Rewrite>>,
    constants: Vec<(u32, u32)>,
    specialized: Vec<(String, ConstantValue)>,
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
    entries: Vec<(Stage, String)>,
    defines: Vec<(String, String)>,
    slots: Vec<(String, SlotSource)>,
    amendments: Vec<Amendment>,
    watch: bool,
}

#[cfg(feature = "glsl")]
impl GlslOptions {
    fn apply(
        self,
        shader: Shader,
        blueprint: &Blueprint,
        specialized: Vec<(String, ConstantValue)>,
    ) -> Shader {
        let mut compiler = self
            .compiler
            .property_advice("a probe, stats or a pool becomes a property through the builder's `with`");
        for (id, Joined { instrument, name }) in field_core::instrument_constant_ids().zip(&blueprint.joined)
        {
            compiler = compiler.property(&**name, instrument.glsl(id));
        }
        let compiler =
            self.entries.into_iter().fold(compiler, |compiler, (stage, name)| compiler.entry(stage, name));
        let compiler =
            self.defines.into_iter().fold(compiler, |compiler, (name, value)| compiler.define(name, value));
        let compiler =
            specialized.into_iter().fold(compiler, |compiler, (key, value)| compiler.specialize(key, value));
        let compiler = if blueprint.guard.is_some() { compiler.leave_bounds_to_guard() } else { compiler };
        let shader = if self.watch { shader.watch() } else { shader }.compiler(compiler);
        let shader = self.amendments.into_iter().fold(shader, Shader::amend);
        self.slots.into_iter().fold(shader, |shader, (name, source)| shader.slot(name, source))
    }
}

impl Kernel {
    /// A kernel from a file of GLSL, WGSL or SPIR-V, as [its name](ShaderLanguage::of) says.
    #[cfg(feature = "glsl")]
    pub fn file(path: impl AsRef<Path>) -> ProgramBuilder<Compute> {
        Self::source(Source::file(path))
    }

    /// A kernel from a file or a text in any of those languages.
    #[cfg(feature = "glsl")]
    pub fn source(source: Source) -> ProgramBuilder<Compute> {
        ProgramBuilder::from_sources(Shader::compute(source.clone()), &[&source])
    }

    /// A kernel from a GLSL file, whatever its name.
    #[cfg(feature = "glsl")]
    pub fn glsl_file(path: impl AsRef<Path>) -> ProgramBuilder<Compute> {
        Self::glsl(Source::file(path))
    }

    /// A kernel from GLSL.
    #[cfg(feature = "glsl")]
    pub fn glsl(source: Source) -> ProgramBuilder<Compute> {
        Self::source(source.in_language(ShaderLanguage::Glsl))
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
    /// A draw from two files or texts, in any language that [`Kernel::file`] takes. They may be one, with two entry points.
    #[cfg(feature = "glsl")]
    pub fn sources(vertex: Source, fragment: Source) -> ProgramBuilder<Graphics> {
        ProgramBuilder::from_sources(
            Shader::graphics(vertex.clone(), fragment.clone()),
            &[&vertex, &fragment],
        )
    }

    /// A draw from two GLSL files.
    #[cfg(feature = "glsl")]
    pub fn glsl_files(vertex: impl AsRef<Path>, fragment: impl AsRef<Path>) -> ProgramBuilder<Graphics> {
        Self::glsl(Source::file(vertex), Source::file(fragment))
    }

    /// A draw from GLSL.
    #[cfg(feature = "glsl")]
    pub fn glsl(vertex: Source, fragment: Source) -> ProgramBuilder<Graphics> {
        Self::sources(vertex.in_language(ShaderLanguage::Glsl), fragment.in_language(ShaderLanguage::Glsl))
    }

    /// A draw that covers its target, for [`Vertices(3)`](crate::Vertices). The fragment shader may take a `vec2` at location 0,
    /// which runs from (0, 0) at the top left to (1, 1).
    #[cfg(feature = "glsl")]
    pub fn covering(fragment: Source) -> ProgramBuilder<Graphics> {
        let name = fragment.name().to_owned();
        Self::sources(Self::covering_vertices(), fragment).name(&name)
    }

    /// The vertex shader of [`covering`](Self::covering).
    #[cfg(feature = "glsl")]
    #[doc(hidden)]
    pub fn covering_vertices() -> Source {
        Source::text(
            "the covering triangle",
            concat!("#version 450\n", include_str!("../generated/cover.glsl")),
        )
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
    /// Starts at this function, in place of `main` or the only entry point.
    #[cfg(feature = "glsl")]
    pub fn entry(mut self, name: &str) -> Self {
        self.glsl.entries.push((Stage::Compute, name.to_owned()));
        self
    }

    /// Makes the shader see the rows of a [`Folded`](crate::Folded) dispatch as one long row, so that
    /// `gl_GlobalInvocationID.x` counts every invocation once. Dispatch it only as `Folded`, or along x alone.
    pub fn folded(self) -> Self {
        // SAFETY: this pass keeps a module valid.
        unsafe { self.pass(Unfold) }
    }
}

impl ProgramBuilder<Graphics> {
    /// Starts one stage at this function, in place of `main` or its only entry point.
    #[cfg(feature = "glsl")]
    pub fn entry(mut self, stage: Stage, name: &str) -> Self {
        self.glsl.entries.push((stage, name.to_owned()));
        self
    }

    /// Makes it a draw into images of this format, through [`Target::of`](crate::Target::of).
    pub fn into_images(mut self, format: Format) -> Self {
        self.blueprint.target_format = Some(format);
        self
    }

    /// How its colour joins what is already there.
    pub fn blend(mut self, blend: Blend) -> Self {
        self.blueprint.blend = blend;
        self
    }

    /// Whether it is hidden by nearer fragments of the draws that have this too, since the target was cleared.
    pub fn depth(mut self, tests_depth: bool) -> Self {
        self.blueprint.tests_depth = tests_depth;
        self
    }

    /// What its vertices make.
    pub fn topology(mut self, topology: Topology) -> Self {
        self.blueprint.topology = topology;
        self
    }
}

impl<K> ProgramBuilder<K> {
    #[cfg(feature = "glsl")]
    fn from_sources(shader: Shader, sources: &[&Source]) -> Self {
        let mut builder = Self::new(sources[0].name(), sources.len() > 1, GivenCode::Glsl(shader.into()));
        builder.blueprint.may_be_inlined = sources.iter().any(|it| it.language() == ShaderLanguage::SpirV);
        builder
    }

    fn new(name: &str, is_draw: bool, code: GivenCode) -> Self {
        let (blend, topology) = Default::default();
        let may_be_inlined = matches!(code, GivenCode::Spirv(_));
        Self {
            blueprint: Blueprint {
                name: name.into(),
                joined: Vec::new(),
                guard: None,
                inspector: None,
                blend,
                topology,
                tests_depth: false,
                target_format: None,
                may_be_inlined,
            },
            code,
            is_draw,
            passes: Vec::new(),
            constants: Vec::new(),
            specialized: Vec::new(),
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

    /// Has it record the values of the lines that the inspector selects, now and after every edit.
    pub fn inspect(mut self, inspector: &Inspector) -> Self {
        self.blueprint.inspector = Some(inspector.clone());
        self
    }

    /// Sets a 32-bit specialization constant. Ids from 900 up belong to slots and instruments.
    pub fn constant(mut self, id: u32, bits: u32) -> Self {
        self.constants.push((id, bits));
        self
    }

    /// Sets a specialization constant of any scalar type, or a WGSL override, by its name or its id. The value must fit the type.
    pub fn specialize(mut self, key: impl ToString, value: impl Into<ConstantValue>) -> Self {
        self.specialized.push((key.to_string(), value.into()));
        self
    }

    /// Defines a macro.
    #[cfg(feature = "glsl")]
    pub fn define(mut self, name: &str, value: impl ToString) -> Self {
        self.glsl.defines.push((name.to_owned(), value.to_string()));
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

    /// Changes each stage before it is reflected, so that the change counts as the author's own.
    ///
    /// # Safety
    /// The amendment leaves a valid module valid.
    #[cfg(feature = "glsl")]
    #[doc(hidden)]
    pub unsafe fn amend(mut self, amendment: Amendment) -> Self {
        self.glsl.amendments.push(amendment);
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
                #[cfg(feature = "glsl")]
                if !(self.glsl.entries.is_empty() && self.glsl.defines.is_empty()) {
                    return Err(field_core::Error::Invalid(format!(
                        "{name} was given as words, so it takes no entry point or macro"
                    )));
                }
                let stages =
                    specialized_modules(&stages, self.specialized).map_err(|fault| fault.in_file(&**name))?;
                PreparedCode::Spirv(recipe.prepare(stages)?.into())
            }
            #[cfg(feature = "glsl")]
            GivenCode::Glsl(shader) => PreparedCode::Glsl(
                self.glsl.apply(shader.recipe(recipe), &self.blueprint, self.specialized).prepare()?.into(),
            ),
        };
        Ok(PreparedProgram { blueprint: self.blueprint, code, kind: PhantomData })
    }

    /// Compiles it, and checks that the device can run it.
    pub fn build(self, gpu: &Gpu) -> Result<Program<K>> {
        self.prepare()?.build(gpu)
    }
}

fn specialized_modules(
    stages: &[Vec<u32>],
    values: Vec<(String, ConstantValue)>,
) -> field_spirv::Result<Vec<Module>> {
    let mut specialization = Specialization::default();
    values.into_iter().for_each(|(key, value)| specialization.set(key, value));
    let mut modules = stages.iter().map(|words| Module::new(words)).collect::<Result<Vec<_>, _>>()?;
    specialization.check_keys(&Vec::from_iter(modules.iter().flat_map(Module::constants)))?;
    modules.iter_mut().try_for_each(|module| specialization.apply(module)).map(|()| modules)
}
