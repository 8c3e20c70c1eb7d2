//! Refuses a shader that the device cannot run, before the driver sees it.

use ash::vk;
use field_core::{Device, Diagnostic, Error, Result};
use field_push::{Need, Reflection, StageIo};

use crate::features;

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
    let within = |what: &str, wanted: u64, most: u32, limit: &str| {
        if wanted <= most.into() {
            return Ok(());
        }
        let device = &device.properties().name;
        Err(Error::Unsupported(format!("{name} needs {wanted} {what}, but {device} allows {most} ({limit})")))
    };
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
    let blocks = shader.storage_blocks();
    let most_blocks =
        limits.max_per_stage_descriptor_storage_buffers.min(crate::frame_slot::BLOCKS_PER_POOL / 2);
    within("storage blocks", blocks.len() as u64, most_blocks, "maxPerStageDescriptorStorageBuffers")?;
    let sets = blocks.iter().map(|block| u64::from(block.set()) + 1).max().unwrap_or(0);
    within("descriptor sets", sets, limits.max_bound_descriptor_sets, "maxBoundDescriptorSets")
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
            device.require_feature(feature, &format!("{name} (to write buffers)"))?;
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
