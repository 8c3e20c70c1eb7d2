//! RADV without a card. It builds pipelines and can do nothing else, so `Gpu` cannot be made on it.

use ash::vk;
use field_push::Reflection;

/// Each half of every instrument's address. With the default of zero, the compiler could drop the code behind it.
const ADDRESS_HALF: u32 = 0x1000;
const PUSH_BYTES: u32 = 128;
const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

/// It lives in a process that ends when the shaders are compiled, so it destroys nothing.
pub(super) struct NullDevice {
    raw: ash::Device,
    _entry: ash::Entry,
}

impl NullDevice {
    pub(super) fn new(family: &str) -> Self {
        // SAFETY: ordinary Vulkan start-up, with live handles and only features that the device has.
        unsafe {
            let entry = ash::Entry::load().expect("a Vulkan loader");
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = entry.create_instance(&info, None).expect("an instance");
            let is_wanted = |&physical: &_| {
                let properties = instance.get_physical_device_properties(physical);
                let name = properties.device_name_as_c_str().unwrap().to_string_lossy().to_lowercase();
                name.contains("radv") && name.contains(family)
            };
            let physical =
                instance.enumerate_physical_devices().expect("devices").into_iter().find(is_wanted);
            let physical = physical.expect("a RADV device of this family");

            let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
            let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
            let mut v13 = vk::PhysicalDeviceVulkan13Features::default();
            let mut features = vk::PhysicalDeviceFeatures2::default()
                .push_next(&mut v11)
                .push_next(&mut v12)
                .push_next(&mut v13);
            instance.get_physical_device_features2(physical, &mut features);
            // Fieldstate leaves this off, and it changes the code.
            features.features.robust_buffer_access = vk::FALSE;
            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let mut info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
            info.p_next = (&raw const features).cast();
            Self { raw: instance.create_device(physical, &info, None).expect("a device"), _entry: entry }
        }
    }

    pub(super) fn compile(&self, stages: &[Vec<u32>]) {
        let shaders: Vec<_> = stages.iter().map(|words| Reflection::new(words).unwrap()).collect();
        let constants = shaders.iter().flat_map(Reflection::constant_ids);
        let addresses = constants.filter(|(name, _)| name.contains("_address"));
        let mut addresses: Vec<_> = addresses.map(|(_, id)| (id, ADDRESS_HALF)).collect();
        addresses.sort_unstable();
        addresses.dedup();
        let (entries, data) = field_core::specialization(&addresses);
        let specialization = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
        let stage = |(words, shader): (&Vec<u32>, &Reflection)| {
            let info = vk::ShaderModuleCreateInfo::default().code(words);
            // SAFETY: the words come from glslang.
            let module = unsafe { self.raw.create_shader_module(&info, None) }.expect("a module");
            let stage = vk::PipelineShaderStageCreateInfo::default().stage(shader.stage()).module(module);
            stage.name(c"main").specialization_info(&specialization)
        };
        let layout = self.layout(&shaders);
        match stages.iter().zip(&shaders).map(stage).collect::<Vec<_>>()[..] {
            [compute] => {
                let info = vk::ComputePipelineCreateInfo::default().stage(compute).layout(layout);
                // SAFETY: the layout was made from this shader.
                unsafe { self.raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) }
                    .expect("a compute pipeline");
            }
            ref graphics => self.compile_graphics(graphics, layout),
        }
    }

    fn layout(&self, shaders: &[Reflection]) -> vk::PipelineLayout {
        let mut descriptors = std::collections::BTreeMap::new();
        for shader in shaders {
            for block in shader.storage_blocks() {
                descriptors.insert((block.set(), block.binding()), vk::DescriptorType::STORAGE_BUFFER);
            }
            for other in shader.other_descriptors() {
                let kind = other.kind().descriptor_type().expect("a descriptor that can be bound");
                descriptors.insert((other.set(), other.binding()), kind);
            }
        }
        let set_layout = |set| {
            let one = vk::DescriptorSetLayoutBinding::default().descriptor_count(1);
            let bindings: Vec<_> = descriptors
                .range((set, 0)..(set + 1, 0))
                .map(|(&(_, at), &kind)| {
                    one.binding(at).descriptor_type(kind).stage_flags(vk::ShaderStageFlags::ALL)
                })
                .collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            // SAFETY: the bindings are distinct.
            unsafe { self.raw.create_descriptor_set_layout(&info, None) }.expect("a set layout")
        };
        let set_count = descriptors.keys().last().map_or(0, |(set, _)| set + 1);
        let sets: Vec<_> = (0..set_count).map(set_layout).collect();
        let push_bytes = shaders.iter().filter_map(Reflection::push_block).map(|block| block.size());
        let push = [vk::PushConstantRange::default()
            .stage_flags(vk::ShaderStageFlags::ALL)
            .size(push_bytes.fold(PUSH_BYTES, u32::max).next_multiple_of(4))];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&push);
        // SAFETY: the set layouts are this device's.
        unsafe { self.raw.create_pipeline_layout(&info, None) }.expect("a pipeline layout")
    }

    fn compile_graphics(&self, stages: &[vk::PipelineShaderStageCreateInfo], layout: vk::PipelineLayout) {
        // Only the window's shader takes vertex attributes, and the others may be given ones that they ignore.
        let buffers = [vk::VertexInputBindingDescription::default().stride(16)];
        let attribute =
            vk::VertexInputAttributeDescription::default().format(vk::Format::R32G32B32A32_SFLOAT);
        let attributes = [0, 1, 2].map(|location| attribute.location(location));
        let vertex_input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&buffers)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let attachments =
            [vk::PipelineColorBlendAttachmentState::default()
                .color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&attachments);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let mut rendering = vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[FORMAT]);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(stages)
            .vertex_input_state(&vertex_input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(layout)
            .push_next(&mut rendering);
        // SAFETY: the layout was made from these shaders.
        unsafe { self.raw.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) }
            .expect("a graphics pipeline");
    }
}
