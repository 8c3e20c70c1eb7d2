//! Refuses a shader that the device cannot run, before the driver sees it.

use ash::vk;
use field_core::{Device, Diagnostic, Error, Format, Result};
use field_push::{BindingKind, DescriptorSlot, Need, Reflection, StageIo};

use crate::features;
use crate::frame_slot::DESCRIPTORS_PER_POOL;

pub(crate) fn check(device: &Device, name: &str, shader: &Reflection) -> Result<()> {
    for requirement in shader.requirements() {
        require(
            device,
            &format!("{name} (for {})", requirement.cause()),
            requirement.need(),
            shader.stage(),
        )?;
    }
    let limits = &device.properties().limits;
    let within = |what, wanted, most, limit| require_within(device, name, what, wanted, most, limit);
    if let Some(size) = shader.workgroup_size() {
        for (side, most) in size.into_iter().zip(limits.max_compute_work_group_size) {
            within("threads along one side of a workgroup", side.into(), most, "maxComputeWorkGroupSize")?;
        }
        let threads = size.into_iter().map(u64::from).product();
        within(
            "threads in a workgroup",
            threads,
            limits.max_compute_work_group_invocations,
            "maxComputeWorkGroupInvocations",
        )?;
        let shared = shader.shared_memory_bytes();
        within(
            "bytes of shared memory",
            shared,
            limits.max_compute_shared_memory_size,
            "maxComputeSharedMemorySize",
        )?;
    }
    Ok(())
}

/// Every stage is given every descriptor, so those of a draw's two stages count together.
pub(crate) fn check_descriptors(device: &Device, name: &str, descriptors: &[DescriptorSlot]) -> Result<()> {
    use BindingKind::{SampledImage, Sampler, StorageBlock, StorageImage, Texture, UniformBlock};
    let limits = &device.properties().limits;
    let count =
        |kinds: &[BindingKind]| descriptors.iter().filter(|it| kinds.contains(&it.kind())).count() as u64;
    let sets = descriptors.last().map_or(0, |last| u64::from(last.set()) + 1);
    let largest_block = descriptors.iter().map(|it| it.size() as u64).max().unwrap_or(0);
    let needs = [
        (
            "storage blocks",
            count(&[StorageBlock]),
            limits.max_per_stage_descriptor_storage_buffers,
            "maxPerStageDescriptorStorageBuffers",
        ),
        (
            "uniform blocks",
            count(&[UniformBlock]),
            limits.max_per_stage_descriptor_uniform_buffers,
            "maxPerStageDescriptorUniformBuffers",
        ),
        (
            "storage images",
            count(&[StorageImage]),
            limits.max_per_stage_descriptor_storage_images,
            "maxPerStageDescriptorStorageImages",
        ),
        (
            "images to sample",
            count(&[Texture, SampledImage]),
            limits.max_per_stage_descriptor_sampled_images,
            "maxPerStageDescriptorSampledImages",
        ),
        (
            "samplers",
            count(&[Sampler, SampledImage]),
            limits.max_per_stage_descriptor_samplers,
            "maxPerStageDescriptorSamplers",
        ),
        (
            "descriptors",
            descriptors.len() as u64,
            limits.max_per_stage_resources.min(DESCRIPTORS_PER_POOL),
            "maxPerStageResources",
        ),
        ("descriptor sets", sets, limits.max_bound_descriptor_sets, "maxBoundDescriptorSets"),
        ("bytes in a uniform block", largest_block, limits.max_uniform_buffer_range, "maxUniformBufferRange"),
    ];
    needs
        .into_iter()
        .try_for_each(|(what, wanted, most, limit)| require_within(device, name, what, wanted, most, limit))
}

/// Fails unless a draw can go into images of this format.
pub(crate) fn check_target(device: &Device, name: &str, format: Format, blends: bool) -> Result<()> {
    use vk::FormatFeatureFlags as Features;
    // SAFETY: the physical device is this instance's.
    let found =
        unsafe { device.instance().get_physical_device_format_properties(device.physical(), format.raw()) };
    let (has, device) =
        (|feature| found.optimal_tiling_features.contains(feature), &device.properties().name);
    Err(Error::Unsupported(if format.encoding().is_integer() {
        format!("{name} cannot draw into {format}, since a draw gives floats")
    } else if !has(Features::COLOR_ATTACHMENT) {
        format!("{name} draws into {format}, a format that {device} cannot draw into")
    } else if blends && !has(Features::COLOR_ATTACHMENT_BLEND) {
        format!(
            "{name} blends into {format}, a format that {device} cannot blend; use another, or the opaque blend"
        )
    } else {
        return Ok(());
    }))
}

fn require_within(
    device: &Device,
    name: &str,
    what: &str,
    wanted: u64,
    most: u32,
    limit: &str,
) -> Result<()> {
    if wanted <= most.into() {
        return Ok(());
    }
    let device = &device.properties().name;
    Err(Error::Unsupported(format!("{name} needs {wanted} {what}, but {device} allows {most} ({limit})")))
}

/// The stages of a draw are known to fit each other on some device.
pub(crate) fn check_draw(device: &Device, name: &str, vertex: &StageIo, fragment: &StageIo) -> Result<()> {
    let refuse = |why: String| Err(Diagnostic::error(why).in_file(name).into());
    let limits = &device.properties().limits;
    let room = limits.max_vertex_output_components.min(limits.max_fragment_input_components) / 4;
    if let Some(output) = vertex.outputs.iter().find(|output| output.end() > room) {
        return refuse(format!(
            "{output} is past this device's {room} locations (maxVertexOutputComponents)"
        ));
    }
    let mut pairs = fragment.inputs.iter().filter_map(|input| Some((input, vertex.output_for(input)?)));
    if let Some((input, output)) = pairs.find(|(input, output)| input.len != output.len)
        && !device.has_feature("maintenance4")
    {
        return refuse(format!("the fragment shader takes {input}, but the vertex shader gives {output}"));
    }
    for (stage, feature) in
        [(vertex, "vertexPipelineStoresAndAtomics"), (fragment, "fragmentStoresAndAtomics")]
    {
        if stage.writes_buffers {
            device.require_feature(feature, &format!("{name} (to write buffers or images)"))?;
        }
    }
    Ok(())
}

fn require(device: &Device, user: &str, need: Need, stage: vk::ShaderStageFlags) -> Result<()> {
    let lacking = |what: &str, name: &str| {
        let device = &device.properties().name;
        format!(
            "{user} needs the Vulkan {what} {name}, which {device} lacks; update the driver or choose another device"
        )
    };
    Err(Error::Unsupported(match need {
        Need::Nothing => return Ok(()),
        Need::Subgroup(operations) => return device.require_subgroups(operations, stage, user),
        Need::Feature(name) | Need::Extension(name) if !features::is_known(name) => {
            format!("{user} needs {name}, which Fieldstate does not enable")
        }
        Need::Feature(name) => return device.require_feature(name, user),
        Need::Extension(name) if device.has_feature(name) => return Ok(()),
        Need::Extension(name) => lacking("extension", name),
        Need::Property(name) if device.properties().has(name) => return Ok(()),
        Need::Property(name) => lacking("property", name),
        _ => format!("{user} needs a Vulkan extension that Fieldstate does not enable"),
    }))
}
