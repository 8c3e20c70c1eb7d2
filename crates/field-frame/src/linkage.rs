//! Refuses a draw whose stages do not fit each other or the pipeline, which Vulkan leaves undefined.

use field_core::{Device, Error, Result};
use field_push::{Scalar, StageIo, Varying};

use crate::Topology;

pub(crate) fn check(
    device: &Device,
    name: &str,
    [vertex, fragment]: [&StageIo; 2],
    topology: Topology,
) -> Result<()> {
    let refuse = |why: String| Err(Error::Shader(format!("{name}: {why}")));
    if let Some(input) = vertex.inputs.first() {
        return refuse(format!(
            "the vertex shader takes {input}, but a draw has no vertex inputs; read a buffer at gl_VertexIndex"
        ));
    }
    if topology == Topology::Points && !vertex.sets_point_size {
        return refuse("the vertex shader draws points, so it must set gl_PointSize".into());
    }
    let limits = &device.properties().limits;
    let room = limits.max_vertex_output_components.min(limits.max_fragment_input_components) / 4;
    if let Some(output) = vertex.outputs.iter().find(|output| output.end() > room) {
        return refuse(format!(
            "{output} is past this device's {room} locations (maxVertexOutputComponents)"
        ));
    }
    let may_narrow = device.require_feature("maintenance4", name).is_ok();
    for input in &fragment.inputs {
        let place = |varying: &Varying| (varying.location, varying.component);
        let Some(output) = vertex.outputs.iter().find(|output| place(output) == place(input)) else {
            return refuse(format!(
                "the fragment shader takes {input}, which the vertex shader does not give"
            ));
        };
        let is_narrowed = may_narrow && (2..output.len).contains(&input.len);
        if output.scalar != input.scalar || (output.len != input.len && !is_narrowed) {
            return refuse(format!(
                "the fragment shader takes {input}, but the vertex shader gives {output}"
            ));
        }
    }
    let is_colour =
        |output: &&Varying| output.location == 0 && matches!(output.scalar, Scalar::F32 | Scalar::F16);
    if let Some(output) = fragment.outputs.iter().find(|output| !is_colour(output)) {
        return refuse(format!(
            "the fragment shader gives {output}, but a target takes only floats at location 0"
        ));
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
