//! The one pipeline that paints egui's triangles.

use std::io::Cursor;
use std::mem::offset_of;

use ash::vk;
use egui::epaint::Vertex;
use field_core::{Device, Error, Result};

use super::surface::encodes_srgb;

const SHADERS: [(vk::ShaderStageFlags, &[u8]); 2] = [
    (vk::ShaderStageFlags::VERTEX, include_bytes!("../../generated/ui.vert.spv")),
    (vk::ShaderStageFlags::FRAGMENT, include_bytes!("../../generated/ui.frag.spv")),
];

pub(super) struct MeshPipeline {
    pub(super) handles: Handles,
    pub(super) device: Device,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Handles {
    pub(super) set_layout: vk::DescriptorSetLayout,
    pub(super) layout: vk::PipelineLayout,
    /// For the interface.
    pub(super) blending: vk::Pipeline,
    /// For the picture, whose alpha means nothing.
    pub(super) opaque: vk::Pipeline,
    sampler: vk::Sampler,
    modules: [vk::ShaderModule; 2],
}

impl MeshPipeline {
    pub(super) fn new(device: &Device, format: vk::Format) -> Result<Self> {
        let mut this = Self { handles: Handles::default(), device: device.clone() };
        let (raw, handles) = (device.raw(), &mut this.handles);
        let sampler = vk::SamplerCreateInfo::default()
            .mag_filter(vk::Filter::LINEAR)
            .min_filter(vk::Filter::LINEAR)
            .address_mode_u(vk::SamplerAddressMode::CLAMP_TO_EDGE)
            .address_mode_v(vk::SamplerAddressMode::CLAMP_TO_EDGE);
        let push = [vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::VERTEX).size(8)];
        // SAFETY: the descriptions are valid, and match the shaders, which were validated when they were compiled.
        unsafe {
            handles.sampler = raw.create_sampler(&sampler, None).map_err(Error::vulkan("vkCreateSampler"))?;
            let samplers = [handles.sampler];
            let bindings = [vk::DescriptorSetLayoutBinding::default()
                .descriptor_type(vk::DescriptorType::COMBINED_IMAGE_SAMPLER)
                .stage_flags(vk::ShaderStageFlags::FRAGMENT)
                .immutable_samplers(&samplers)];
            handles.set_layout = raw
                .create_descriptor_set_layout(
                    &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
                    None,
                )
                .map_err(Error::vulkan("vkCreateDescriptorSetLayout"))?;
            let sets = [handles.set_layout];
            let layout =
                vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&push);
            handles.layout =
                raw.create_pipeline_layout(&layout, None).map_err(Error::vulkan("vkCreatePipelineLayout"))?;
            for (module, (_, bytes)) in handles.modules.iter_mut().zip(SHADERS) {
                let words = ash::util::read_spv(&mut Cursor::new(bytes));
                let words = words.map_err(|error| Error::shader(error.to_string()))?;
                *module = raw
                    .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None)
                    .map_err(Error::vulkan("vkCreateShaderModule"))?;
            }
        }
        this.handles.blending = this.create(format, true)?;
        this.handles.opaque = this.create(format, false)?;
        Ok(this)
    }

    fn create(&self, format: vk::Format, blends: bool) -> Result<vk::Pipeline> {
        let (entries, data) = field_core::specialization(&[(0, encodes_srgb(format).into())]);
        let constants = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
        let stage =
            vk::PipelineShaderStageCreateInfo::default().name(c"main").specialization_info(&constants);
        let stages = [0, 1].map(|index| stage.stage(SHADERS[index].0).module(self.handles.modules[index]));
        let buffers = [vk::VertexInputBindingDescription::default().stride(size_of::<Vertex>() as u32)];
        let attributes = [
            (0, vk::Format::R32G32_SFLOAT, offset_of!(Vertex, pos)),
            (1, vk::Format::R32G32_SFLOAT, offset_of!(Vertex, uv)),
            (2, vk::Format::R8G8B8A8_UNORM, offset_of!(Vertex, color)),
        ]
        .map(|(location, format, offset)| vk::VertexInputAttributeDescription {
            location,
            binding: 0,
            format,
            offset: offset as u32,
        });
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&buffers)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        // Alpha is left as it was cleared, so that a compositor never shows the desktop through the window.
        let attachments = [vk::PipelineColorBlendAttachmentState::default()
            .blend_enable(blends)
            .src_color_blend_factor(vk::BlendFactor::ONE)
            .dst_color_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
            .color_write_mask(vk::ColorComponentFlags::RGBA & !vk::ColorComponentFlags::A)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&attachments);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let formats = [format];
        let mut rendering = vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&formats);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(self.handles.layout)
            .push_next(&mut rendering);
        // SAFETY: the layout and the vertex input match the shaders.
        let created =
            unsafe { self.device.raw().create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
        Ok(created.map_err(|(_, result)| Error::vulkan("vkCreateGraphicsPipelines")(result))?[0])
    }
}

impl Drop for MeshPipeline {
    fn drop(&mut self) {
        let handles = self.handles;
        // SAFETY: this runs after every submission that can have used them; null handles are ignored.
        self.device.defer(move |raw| unsafe {
            raw.destroy_pipeline(handles.blending, None);
            raw.destroy_pipeline(handles.opaque, None);
            handles.modules.into_iter().for_each(|module| raw.destroy_shader_module(module, None));
            raw.destroy_pipeline_layout(handles.layout, None);
            raw.destroy_descriptor_set_layout(handles.set_layout, None);
            raw.destroy_sampler(handles.sampler, None);
        });
    }
}
