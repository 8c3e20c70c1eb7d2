//! The last step of a program's way, from [`Prepared`] to a pipeline. This can run on any thread.

use std::ffi::CString;
use std::sync::Arc;

use ash::vk::{self, ShaderStageFlags as Stage};
use field_core::{Device, Diagnostic, Error, Format, Pass, Result};
use field_inspect::{InspectedProgram, Inspector, Sources};
use field_memory::DepthBuffer;
use field_program::Prepared;
use field_program::passes::{CompleteColour, Unfold};
use field_push::Bindings;
use field_spirv::FIRST_RESERVED_ID;

use crate::guarding::{GuardChoice, Guarding};
use crate::layout::PipelineLayout;
use crate::pacing::RunCost;
use crate::steps::Joined;
use crate::{Target, inspecting, instruments, support};

/// How a draw's colour joins what is already there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Blend {
    /// Covers it by the fragment's alpha.
    #[default]
    Alpha,
    /// Adds to it, times the fragment's alpha. In an image, the alphas add up too.
    Add,
    /// Multiplies it by one plus the fragment's colour, so that light grows exponentially where fragments crowd.
    Amplify,
    /// Replaces it.
    Opaque,
}

/// What a draw's vertices make.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Topology {
    /// A triangle from each three.
    #[default]
    Triangles,
    /// A triangle from each vertex and the two before it.
    TriangleStrip,
    /// A line from each two.
    Lines,
    /// A line from each vertex to the next.
    LineStrip,
    /// A point from each. The vertex shader must set `gl_PointSize`.
    Points,
}

/// All that a pipeline is made from, but for the code.
#[derive(Clone)]
pub(crate) struct Blueprint {
    pub(crate) name: Arc<str>,
    pub(crate) joined: Vec<Joined>,
    pub(crate) guard: Option<GuardChoice>,
    pub(crate) inspector: Option<Inspector>,
    pub(crate) blend: Blend,
    pub(crate) topology: Topology,
    pub(crate) tests_depth: bool,
    /// Of the images that a draw goes into, unless it is for plain targets.
    pub(crate) target_format: Option<Format>,
    /// Whether the code came as SPIR-V, which an optimiser may have worked on.
    pub(crate) may_be_inlined: bool,
}

/// What decides the workgroups of a kernel's dispatch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Workgroup {
    pub(crate) size: [u32; 3],
    /// Whether every row of a folded dispatch would do the work of the first.
    pub(crate) needs_one_row: bool,
}

pub(crate) struct Pipeline {
    pub(crate) raw: vk::Pipeline,
    pub(crate) layout: PipelineLayout,
    pub(crate) group: Workgroup,
    pub(crate) target_format: Format,
    pub(crate) tests_depth: bool,
    pub(crate) cost: RunCost,
    /// The instruments that the shaders include, each with how they use it.
    pub(crate) instruments: Vec<(Joined, Pass)>,
    pub(crate) guarding: Guarding,
    pub(crate) inspected: Option<InspectedProgram>,
}

impl Blueprint {
    /// Returns the pipeline with empty bindings for it. `constants` are all the (id, value) pairs but the instruments'.
    ///
    /// # Safety
    /// `prepared` is valid SPIR-V, prepared for a kernel or a draw.
    pub(crate) unsafe fn build(
        &self,
        device: &Device,
        prepared: &Prepared,
        constants: &[(u32, u32)],
        sources: Sources,
    ) -> Result<(Pipeline, Bindings)> {
        device.check()?;
        let stages = prepared.stages();
        stages.iter().try_for_each(|stage| support::check(device, stage.name(), stage.reflection()))?;
        if let [vertex, fragment] = stages {
            support::check_draw(device, &self.name, vertex.reflection().io(), fragment.reflection().io())?;
            support::check_target(device, &self.name, self.format(), self.blend != Blend::Opaque)?;
            if self.tests_depth {
                DepthBuffer::check_support(device)?;
            }
        }
        let mut constants = constants.to_vec();
        let instruments = instruments::join(self, prepared, &mut constants)?;
        let inspected =
            self.inspector.as_ref().map_or(Ok(None), |it| inspecting::apply(it, prepared, &sources))?;
        constants.extend(inspected.iter().flat_map(InspectedProgram::constants));
        constants.sort_unstable();
        constants.dedup();
        if let Some([(id, _), _]) = constants.array_windows().find(|[one, next]| one.0 == next.0) {
            let why = format_args!(
                "it gives two values to constant_id {id}; keep your own ids under {FIRST_RESERVED_ID}"
            );
            return Err(Diagnostic::error(why).in_file(&*self.name).into());
        }
        let bindings = prepared.bindings()?;
        support::check_descriptors(device, &self.name, bindings.descriptors())?;
        let all_stages = stages.iter().fold(Stage::empty(), |all, stage| all | stage.reflection().stage());
        let guarding = match &self.guard {
            Some(choice) => {
                let modules = match &inspected {
                    Some(inspected) => inspected.modules().iter().collect(),
                    None => stages.iter().map(|stage| stage.module()).collect(),
                };
                choice.apply(self, modules, &constants, sources.texts)?
            }
            None => Guarding::NotAsked,
        };
        let checked = guarding.program();
        let layout = PipelineLayout::new(device, &bindings, all_stages, checked.map(|it| it.push_size()))?;
        let unchecked = inspected.as_ref().filter(|_| checked.is_none()).map(InspectedProgram::stages);
        let code: Vec<&[u32]> = match checked.map(|checked| checked.stages()).or(unchecked.as_deref()) {
            Some(rewritten) => rewritten.iter().map(Vec::as_slice).collect(),
            None => stages.iter().map(|stage| stage.words()).collect(),
        };
        // SAFETY: the code is valid, and the device has what it asks for.
        let raw = unsafe { self.create(&layout, prepared, &code, &constants) }?;
        let size = stages[0].reflection().workgroup_size().unwrap_or([1; 3]);
        let group = Workgroup { size, needs_one_row: Unfold::is_needed_by(stages[0].module()) };
        let (target_format, tests_depth, cost) = (self.format(), self.tests_depth, RunCost::unknown(0));
        Ok((
            Pipeline {
                raw,
                layout,
                group,
                target_format,
                tests_depth,
                cost,
                instruments,
                guarding,
                inspected,
            },
            bindings,
        ))
    }

    fn format(&self) -> Format {
        self.target_format.unwrap_or(Target::COLOURS)
    }

    unsafe fn create(
        &self,
        layout: &PipelineLayout,
        prepared: &Prepared,
        code: &[&[u32]],
        constants: &[(u32, u32)],
    ) -> Result<vk::Pipeline> {
        let (raw, shaders) = (layout.device.raw(), prepared.stages());
        let mut modules = ShaderModules(raw, Vec::new());
        for words in code.iter().map(|words| layout.device.adapt_spirv(words)) {
            // SAFETY: the caller vouches for the code, and our additions keep it valid.
            let module = unsafe {
                raw.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None)
            };
            modules.1.push(module.map_err(Error::vulkan("vkCreateShaderModule"))?);
        }
        let (entries, data) = field_core::specialization(constants);
        let specialization = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
        let names: Vec<_> = shaders
            .iter()
            .map(|shader| CString::new(shader.reflection().entry_point()).unwrap_or_default())
            .collect();
        let stage = vk::PipelineShaderStageCreateInfo::default().specialization_info(&specialization);
        let stages: Vec<_> = (0..shaders.len())
            .map(|i| stage.stage(shaders[i].reflection().stage()).module(modules.1[i]).name(&names[i]))
            .collect();
        if let [compute] = stages[..] {
            let info = vk::ComputePipelineCreateInfo::default().stage(compute).layout(layout.raw);
            // SAFETY: the layout was made from this shader.
            let created = unsafe { raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
            return Ok(created.map_err(|(_, result)| Error::vulkan("vkCreateComputePipelines")(result))?[0]);
        }
        let vertex_input = vk::PipelineVertexInputStateCreateInfo::default();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(self.topology.raw());
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let gives_colour = CompleteColour::is_written_by(shaders[1].module());
        // The default state writes no channel.
        let attachments =
            [if gives_colour { self.blend.raw(self.target_format.is_some()) } else { Default::default() }];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&attachments);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let formats = [self.format().raw()];
        let mut rendering = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&formats)
            .depth_attachment_format(if self.tests_depth {
                DepthBuffer::FORMAT
            } else {
                vk::Format::UNDEFINED
            });
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(self.tests_depth)
            .depth_write_enable(self.tests_depth)
            .depth_compare_op(vk::CompareOp::LESS_OR_EQUAL);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&vertex_input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(layout.raw)
            .push_next(&mut rendering);
        // SAFETY: the layout was made from these shaders.
        let created = unsafe { raw.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
        Ok(created.map_err(|(_, result)| Error::vulkan("vkCreateGraphicsPipelines")(result))?[0])
    }
}

struct ShaderModules<'a>(&'a ash::Device, Vec<vk::ShaderModule>);

impl Drop for ShaderModules<'_> {
    fn drop(&mut self) {
        // SAFETY: a pipeline does not need its modules once it is made.
        self.1.iter().for_each(|&module| unsafe { self.0.destroy_shader_module(module, None) });
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        let pipeline = self.raw;
        // SAFETY: this runs after every submission that can have used it.
        self.layout.device.defer(move |raw| unsafe { raw.destroy_pipeline(pipeline, None) });
    }
}

impl Blend {
    fn raw(self, is_into_image: bool) -> vk::PipelineColorBlendAttachmentState {
        use vk::BlendFactor as Factor;
        let (new, old) = match self {
            Self::Alpha | Self::Opaque => (Factor::SRC_ALPHA, Factor::ONE_MINUS_SRC_ALPHA),
            Self::Add => (Factor::SRC_ALPHA, Factor::ONE),
            Self::Amplify => (Factor::DST_COLOR, Factor::ONE),
        };
        vk::PipelineColorBlendAttachmentState::default()
            .blend_enable(self != Self::Opaque)
            .src_color_blend_factor(new)
            .dst_color_blend_factor(old)
            .src_alpha_blend_factor(Factor::ONE)
            .dst_alpha_blend_factor(if self == Self::Add && is_into_image {
                Factor::ONE
            } else {
                Factor::ONE_MINUS_SRC_ALPHA
            })
            .color_write_mask(vk::ColorComponentFlags::RGBA)
    }
}

impl Topology {
    fn raw(self) -> vk::PrimitiveTopology {
        match self {
            Self::Triangles => vk::PrimitiveTopology::TRIANGLE_LIST,
            Self::TriangleStrip => vk::PrimitiveTopology::TRIANGLE_STRIP,
            Self::Lines => vk::PrimitiveTopology::LINE_LIST,
            Self::LineStrip => vk::PrimitiveTopology::LINE_STRIP,
            Self::Points => vk::PrimitiveTopology::POINT_LIST,
        }
    }
}
