//! Shaders that the tests share, and what the CPU says they must give.

use fieldstate::frame::{Compute, ProgramBuilder};
use fieldstate::glam::{Vec2, Vec4};
use fieldstate::guard::{Fault, FaultKind};
use fieldstate::inspect::Inspection;
use fieldstate::{Blend, Buffer, Draw, Format, Gpu, Neighbours, Result, Source};

pub(crate) const CELLS: usize = 64;
/// What `field_testkit::kernel` calls its shader, whose own text starts at line 3.
pub(crate) const FILE: &str = "test.comp";
pub(crate) const SUM_LINE: u32 = 6;
const RADIUS: f32 = 2.5;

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

/// Adds the mean of `heat`, which is 2 × 2, to the one texel of `total`.
pub(crate) fn mean_adder() -> ProgramBuilder<Compute> {
    field_testkit::kernel(
        "uniform sampler2D heat;
        layout(r32ui) uniform uimage3D total;
        void main() { imageAtomicAdd(total, ivec3(0), uint(round(textureLod(heat, vec2(0.5), 1.0).x))); }",
    )
}

/// Three vertices that add 1 to each texel of an `r32f` image, with a depth test.
pub(crate) fn warmer(gpu: &Gpu) -> Result<Draw> {
    let fragment = "#version 450
        layout(location = 0) out vec4 colour;
        void main() { colour = vec4(1); }";
    let draw = Draw::covering(Source::text("warm.frag", fragment));
    draw.into_images(Format::R32f).blend(Blend::Add).depth(true).build(gpu)
}

/// One workgroup that adds 1 to each of `Cells`, leaves a NaN and a race in the two floats of `Spoilt`, and prints 3.0.
pub(crate) fn faulty() -> ProgramBuilder<Compute> {
    field_testkit::kernel(&format!(
        r#"#extension GL_EXT_debug_printf : require
        layout(local_size_x = {CELLS}) in;
        layout(binding = 0) buffer Cells {{ float cells[]; }};
        layout(binding = 1) buffer Spoilt {{ float root, winner; }};
        void main() {{
            uint i = gl_LocalInvocationIndex;
            cells[i] += 1.0;
            float own = sqrt(float(i) - 10.0);
            if (i == 3u) root = own;
            winner = float(i);
            if (i == 19u) debugPrintfEXT("%.1f", own);
        }}"#
    ))
}

/// Those of a step of [`faulty`] with one cell too few.
#[track_caller]
pub(crate) fn assert_faults(faults: &[Fault], step: u64) {
    let mut found = Vec::from_iter(faults.iter().map(|it| (it.at.line.unwrap(), it.kind, it.step)));
    found.sort();
    let expected =
        [(9, FaultKind::Read), (9, FaultKind::Write), (11, FaultKind::NonFinite), (12, FaultKind::Race)];
    assert_eq!(found, expected.map(|(line, kind)| (line, kind, step)));
    let of = |kind| faults.iter().find(|fault| fault.kind == kind).unwrap();
    let (nan, origin) = (of(FaultKind::NonFinite), of(FaultKind::NonFinite).origin.as_ref().unwrap());
    assert_eq!((nan.invocation, origin.at.line, &*origin.operation), (3, Some(10), "sqrt"));
    assert_eq!(of(FaultKind::Write).invocation, CELLS as u32 - 1);
}

/// One workgroup that adds each invocation's index to its element of `Sums`.
pub(crate) fn summer() -> ProgramBuilder<Compute> {
    field_testkit::kernel(&format!(
        "layout(local_size_x = {CELLS}) in;
        layout(binding = 0) buffer Sums {{ uint sums[]; }};
        void main() {{
            sums[gl_LocalInvocationIndex] += gl_LocalInvocationIndex;
        }}"
    ))
}

/// The figures of the last of so many runs of [`summer`].
#[track_caller]
pub(crate) fn assert_sums(inspection: &Inspection, runs: u32) {
    let sums = &inspection.line(FILE, SUM_LINE).unwrap().values[0];
    assert_eq!((sums.count, sums.max()[0].to_f64()), (CELLS as u64, f64::from((CELLS as u32 - 1) * runs)));
}

/// Keys that are sorted with their places, then scanned, and then summed.
pub(crate) struct Sorting {
    pub(crate) keys: Vec<u32>,
    pub(crate) places: Vec<u32>,
    pub(crate) order: Vec<u32>,
    pub(crate) sum_of_scan: u32,
}

impl Sorting {
    pub(crate) fn new(length: u32) -> Self {
        let mut random = fastrand::Rng::with_seed(length.into());
        let (keys, places) = (Vec::from_iter((0..length).map(|_| random.u32(..))), Vec::from_iter(0..length));
        let mut order = places.clone();
        order.sort_by_key(|&place| keys[place as usize]);
        let (_, sum_of_scan) = order.iter().fold((0_u32, 0_u32), |(before, sum), &place| {
            (before.wrapping_add(keys[place as usize]), sum.wrapping_add(before))
        });
        Self { keys, places, order, sum_of_scan }
    }
}

/// Points with whole coordinates, so that none is near the radius of another, and how many neighbours each has.
pub(crate) struct Crowd {
    pub(crate) points: Vec<Vec2>,
    pub(crate) counts: Vec<u32>,
}

impl Crowd {
    pub(crate) fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let points =
            Vec::from_iter((0..CELLS).map(|_| Vec2::new(random.u8(..16).into(), random.u8(..16).into())));
        let count = |own: &Vec2| points.iter().filter(|other| own.distance(**other) < RADIUS).count() as u32;
        Self { counts: points.iter().map(count).collect(), points }
    }
}

pub(crate) fn grid(gpu: &Gpu) -> Result<Neighbours> {
    Neighbours::builder(CELLS as u32, RADIUS, [0.0; 2], [16.0; 2]).name("near").build(gpu)
}

/// One workgroup that adds the number of each point's neighbours in [`grid`] to its element of `Counts`.
pub(crate) fn neighbour_counter() -> ProgramBuilder<Compute> {
    field_testkit::kernel(&format!(
        r#"{{% property "near" %}}
        layout(local_size_x = {CELLS}) in;
        layout(binding = 0) buffer Counts {{ uint counts[]; }};
        void main() {{
            uint rank = gl_LocalInvocationIndex;
            FieldNeighbour n = nearFrom(nearPosition(rank));
            while (nearNext(n)) counts[nearOrder(rank)]++;
        }}"#
    ))
}
