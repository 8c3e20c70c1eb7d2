//! Shaders that the tests share.

use fieldstate::frame::{Compute, ProgramBuilder};
use fieldstate::glam::Vec4;
use fieldstate::{Buffer, Draw, Gpu, Result, Source};

pub(crate) const CELLS: usize = 64;

/// One workgroup that writes each cell of `previous`, plus the slot `gain`, to `next`. The gain starts at 1, and
/// `more` can use the `sum`.
pub(crate) fn adder(properties: &str, more: &str) -> ProgramBuilder<Compute> {
    field_testkit::kernel(&format!(
        "layout(local_size_x = {CELLS}) in;
        {properties}
        layout(buffer_reference) buffer Cells {{ uint at[]; }};
        layout(push_constant) uniform Push {{ Cells previous; }};
        layout(binding = 0) buffer Next {{ uint at[]; }} next;
        {{{{ stack.auto.gain }}}}
        void main() {{
            uint i = gl_LocalInvocationIndex, sum = previous.at[i] + uint(gain(vec4(0)).x);
            next.at[i] = sum;
            {more}
        }}"
    ))
    .slot("gain", "1")
}

/// Three vertices that cover the target with the buffer's first colour.
pub(crate) fn cover(gpu: &Gpu, colour: &Buffer<Vec4>) -> Result<Draw> {
    let vertex = "#version 450
        void main() { gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1, 0, 1); }";
    let fragment = "#version 450
        layout(binding = 0) readonly buffer Colours { vec4 at[]; } colours;
        layout(location = 0) out vec4 colour;
        void main() { colour = colours.at[0]; }";
    let mut draw =
        Draw::glsl(Source::text("cover.vert", vertex), Source::text("cover.frag", fragment)).build(gpu)?;
    draw.bind("colours", colour)?;
    Ok(draw)
}
