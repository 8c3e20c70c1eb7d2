//! SPIR-V to a pipeline. This can run on any thread.

use std::ffi::CString;
use std::sync::Arc;

use ash::vk::{self, ShaderStageFlags as Stage};
use field_core::{Device, Error, Pass, Result};
use field_push::{Bindings, Reflection};

use crate::layout::Layout;
use crate::steps::Joined;
use crate::{Target, colour, instruments, linkage, support};

/// How a draw's colour joins what is already there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Blend {
    /// Covers it by the fragment's alpha.
    #[default]
    Alpha,
    /// Adds to it, times the fragment's alpha.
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
pub(crate) struct Recipe {
    pub(crate) name: Arc<str>,
    pub(crate) stages: &'static [Stage],
    pub(crate) joined: Vec<Joined>,
    pub(crate) constants: Vec<(u32, u32)>,
    pub(crate) blend: Blend,
    pub(crate) topology: Topology,
    /// Whether the code came as SPIR-V, which an optimiser may have worked on.
    pub(crate) may_be_inlined: bool,
}

pub(crate) struct Pipeline {
    pub(crate) raw: vk::Pipeline,
    pub(crate) layout: Layout,
    pub(crate) group: [u32; 3],
    /// The instruments that the shaders include, each with how they use it.
    pub(crate) instruments: Vec<(Joined, Pass)>,
}

impl Recipe {
    /// Returns the pipeline with empty bindings for it. `more_constants` are (id, value) pairs.
    ///
    /// # Safety
    /// `code` is valid SPIR-V.
    pub(crate) unsafe fn build(
        &self,
        device: &Device,
        code: &[&[u32]],
        more_constants: &[(u32, u32)],
    ) -> Result<(Pipeline, Bindings)> {
        device.check()?;
        let mut constants = [&self.constants, more_constants].concat();
        let shaders = code
            .iter()
            .map(|words| Reflection::specialized(words, &constants))
            .collect::<Result<Vec<_>>>()?;
        for (shader, &stage) in shaders.iter().zip(self.stages) {
            support::check_stage(&self.name, shader, stage)?;
            support::check(device, &self.name, shader)?;
        }
        if let [vertex, fragment] = &shaders[..] {
            linkage::check(device, &self.name, [vertex.io(), fragment.io()], self.topology)?;
        }
        let instruments = instruments::join(self, &shaders, &mut constants)?;
        constants.sort_unstable();
        constants.dedup();
        if let Some(pair) = constants.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            let (name, id) = (&self.name, pair[0].0);
            return Err(Error::Shader(format!(
                "{name} gives two values to constant_id {id}; keep your own ids under 900"
            )));
        }
        let bindings = Bindings::new(&shaders)?;
        let layout = Layout::new(
            device,
            &bindings,
            self.stages.iter().fold(Stage::empty(), |all, &stage| all | stage),
        )?;
        // SAFETY: the code is valid, and the device has what it asks for.
        let raw = unsafe { self.create(&layout, code, &shaders, &constants) }?;
        let group = shaders[0].workgroup_size().unwrap_or([1; 3]);
        Ok((Pipeline { raw, layout, group, instruments }, bindings))
    }

    unsafe fn create(
        &self,
        layout: &Layout,
        code: &[&[u32]],
        shaders: &[Reflection],
        constants: &[(u32, u32)],
    ) -> Result<vk::Pipeline> {
        let raw = layout.device.raw();
        let mut modules = Modules(raw, Vec::new());
        let mut code: Vec<_> = code.iter().map(|words| layout.device.adapt_spirv(words)).collect();
        let gives_colour = match &mut code[..] {
            [_, fragment] => colour::complete(fragment, shaders[1].entry_point()),
            _ => false,
        };
        for words in &code {
            // SAFETY: the caller vouches for the code, and our additions keep it valid.
            let module =
                unsafe { raw.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None) };
            modules.1.push(module.map_err(Error::vulkan("vkCreateShaderModule"))?);
        }
        let (entries, data) = field_core::specialization(constants);
        let specialization = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
        let names: Vec<_> =
            shaders.iter().map(|shader| CString::new(shader.entry_point()).unwrap_or_default()).collect();
        let stage = vk::PipelineShaderStageCreateInfo::default().specialization_info(&specialization);
        let stages: Vec<_> = (0..code.len())
            .map(|i| stage.stage(self.stages[i]).module(modules.1[i]).name(&names[i]))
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
        // The default state writes no channel.
        let attachments = [if gives_colour { self.blend.raw() } else { Default::default() }];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&attachments);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let mut rendering =
            vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[Target::FORMAT]);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&vertex_input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(layout.raw)
            .push_next(&mut rendering);
        // SAFETY: the layout was made from these shaders.
        let created = unsafe { raw.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
        Ok(created.map_err(|(_, result)| Error::vulkan("vkCreateGraphicsPipelines")(result))?[0])
    }
}

struct Modules<'a>(&'a ash::Device, Vec<vk::ShaderModule>);

impl Drop for Modules<'_> {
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
    fn raw(self) -> vk::PipelineColorBlendAttachmentState {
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
            .dst_alpha_blend_factor(Factor::ONE_MINUS_SRC_ALPHA)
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
