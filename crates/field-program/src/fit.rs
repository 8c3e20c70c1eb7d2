//! Refuses stages that do not fit their pipeline or each other, on any device. Vulkan leaves that undefined.

use std::sync::Arc;

use ash::vk::ShaderStageFlags as Stage;
use field_core::{Diagnostic, Error, Result};
use field_push::{Descriptor, Reflection, Scalar, StageIo, Varying};

use crate::Purpose;

pub(crate) fn check(purpose: Purpose, stages: &[Reflection], names: &[Arc<str>]) -> Result<()> {
    let wanted: &[Stage] = match purpose {
        Purpose::Own => return Ok(()),
        Purpose::Kernel => &[Stage::COMPUTE],
        Purpose::Draw { .. } => &[Stage::VERTEX, Stage::FRAGMENT],
    };
    if stages.len() != wanted.len() {
        return Err(Error::shader(format_args!("it has {} stages, and needs {wanted:?}", stages.len())));
    }
    for ((shader, name), &wanted) in stages.iter().zip(names).zip(wanted) {
        if shader.stage() != wanted {
            let found = shader.stage();
            return Err(Error::shader(format_args!(
                "it has a {found:?} shader where a {wanted:?} one belongs"
            )));
        } else if let Err(why) = shader.other_descriptors().iter().try_for_each(Descriptor::check_bindable) {
            return Err(Diagnostic::error(why).in_file(&**name).into());
        }
    }
    match (purpose, stages) {
        (Purpose::Draw { has_points }, [vertex, fragment]) => {
            let (of_vertex, of_fragment) = (&names[0], &names[1]);
            let misfit = misfit_of_vertex(vertex.io(), has_points).zip(Some(of_vertex));
            let misfit =
                misfit.or_else(|| misfit_of_fragment(vertex.io(), fragment.io()).zip(Some(of_fragment)));
            misfit.map_or(Ok(()), |(why, file)| Err(Diagnostic::error(why).in_file(&**file).into()))
        }
        _ => Ok(()),
    }
}

fn misfit_of_vertex(vertex: &StageIo, has_points: bool) -> Option<String> {
    if let Some(input) = vertex.inputs.first() {
        return Some(format!(
            "the vertex shader takes {input}, but a draw has no vertex inputs; read a buffer at gl_VertexIndex"
        ));
    }
    (has_points && !vertex.sets_point_size)
        .then(|| "the vertex shader draws points, so it must set gl_PointSize".into())
}

fn misfit_of_fragment(vertex: &StageIo, fragment: &StageIo) -> Option<String> {
    for input in &fragment.inputs {
        let Some(output) = vertex.output_for(input) else {
            return Some(format!("the fragment shader takes {input}, which the vertex shader does not give"));
        };
        // Whether an input may be narrower than its output depends on the device.
        if output.scalar != input.scalar || (output.len != input.len && !(2..output.len).contains(&input.len))
        {
            return Some(format!("the fragment shader takes {input}, but the vertex shader gives {output}"));
        }
    }
    let is_colour =
        |output: &&Varying| output.location == 0 && matches!(output.scalar, Scalar::F32 | Scalar::F16);
    let output = fragment.outputs.iter().find(|output| !is_colour(output))?;
    Some(format!("the fragment shader gives {output}, but a target takes only floats at location 0"))
}
