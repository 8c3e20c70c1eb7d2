use ash::vk::SubgroupFeatureFlags;
use field_core::Format;
use field_frame::__wrappers::glam::{Mat3, Vec2, Vec3, Vec3A, vec3, vec4};
use field_frame::__wrappers::{Result, f16};
use field_frame::{Draw, Gpu, Groups, Target, Threads, Vertices};
use field_testkit::TestGpu;

use crate::shaders::*;

#[test]
fn workgroup_memory_sums_each_group() -> Result<()> {
    let mut gpu = TestGpu::new();
    let numbers: Vec<f32> = (0..1000).map(|i| (i * 7 % 101) as f32).collect();
    let expected: Vec<f32> =
        numbers.chunks(group_sums::WORKGROUP_SIZE[0] as usize).map(|c| c.iter().sum()).collect();
    let (values, sums) = (&gpu.buffer("values").write_once(&numbers)?, &gpu.buffer("sums").zero_init(16)?);
    let mut kernel = group_sums::Kernel::new(&gpu)?;
    // SAFETY: the shader reads below `count`, and writes one sum for each of 16 groups.
    unsafe { kernel.run(&mut gpu, Threads(1000), &group_sums::Params { count: 1000, values, sums })? };
    assert_eq!(sums.read(&mut gpu, ..)?, expected);
    Ok(())
}

#[test]
fn float16_buffers() -> Result<()> {
    let mut gpu = TestGpu::new();
    // Each product is exact, so the rounding mode does not matter.
    let times =
        |gain: f32| (0..77).map(|i| f16::from_f32((i as f32 - 30.0) / 4.0 * gain)).collect::<Vec<_>>();
    let halves = &gpu.buffer("halves").hosted(&times(1.0))?;
    let mut kernel = halves::Kernel::new(&gpu)?;
    // SAFETY: the shader stops at `count`.
    unsafe { kernel.run(&mut gpu, Threads(77), &halves::Params { halves, gain: 1.5, count: 77 })? };
    assert_eq!(halves.read(&mut gpu, ..)?, times(1.5));
    Ok(())
}

#[test]
fn shaders_share_a_struct_and_each_dispatch_has_its_own_parameters() -> Result<()> {
    let mut gpu = TestGpu::new();
    let points = &gpu.buffer("points").hosted(&[scale::Point { position: Vec3::ONE, mass: 9.0 }; 65])?;
    let (mut first, mut second) = (scale::Kernel::new(&gpu)?, scale_retyped::Kernel::new(&gpu)?);
    let mut frame = gpu.frame()?;
    // SAFETY: the shaders stop at the end of `points`.
    unsafe {
        first.dispatch(&mut frame, Threads(65), &scale::Params { gain: 2.0, points })?;
        first.dispatch(&mut frame, Threads(65), &scale::Params { gain: 3.0, points })?;
        frame.dispatch(second.bind(&scale_retyped::Params { gain: 5, points })?, Threads(65))?;
    }
    frame.submit()?;
    assert_eq!(points.read(&mut gpu, ..)?, [scale::Point { position: Vec3::splat(30.0), mass: 9.0 }; 65]);
    Ok(())
}

#[test]
fn element_structs_have_the_padding_of_each_layout() -> Result<()> {
    use layouts::*;
    assert_eq!([size_of::<Body>(), size_of::<Body_>(), size_of::<Padded_float>()], [144, 96, 16]);
    let mut gpu = TestGpu::new();
    let (roomy, tight) = (&gpu.buffer("roomy").zero_init(2)?, &gpu.buffer("tight").zero_init(2)?);
    let (sparse, totals) = (&gpu.buffer("sparse").zero_init(2)?, &gpu.buffer("totals").zero_init(1)?);
    let listed = &gpu.buffer("listed").zero_init((size_of::<Listed>() + 2 * size_of::<Knobs>()) / 4)?;
    let (mass, tint) = (0.5, vec4(11., 12., 13., 14.));
    let inertia = Mat3::from_cols_array(&[1., 2., 3., 4., 5., 6., 7., 8., 9.]);
    let (targets, knobs) = (Targets { roomy, tight }, Knobs_ { mass, tint });
    let params = Params { targets, knobs, inertia, totals: [21, 22], sparse, totals_: totals, listed };
    let mut kernel = Kernel::new(&gpu)?;
    // SAFETY: the shader writes element 1 of each array, and each has two.
    unsafe { kernel.run(&mut gpu, Groups(1), &params)? };

    let (rest, corner) = (vec3(1., 2., 3.), vec3(7., 8., 9.));
    let body = roomy.read(&mut gpu, ..)?[1];
    assert_eq!((body.mass, body.tint, body.spring.rest, body.id), (mass, tint, rest, 21));
    assert_eq!((body.inertia, body.corners), (inertia.into(), [Vec3A::ZERO, corner.into()]));
    let body = Body_ {
        mass,
        tint: tint.into(),
        spring: Spring_ { rest },
        inertia,
        corners: [Vec3::ZERO, corner],
        id: 21,
    };
    assert_eq!(tight.read(&mut gpu, ..)?, [Body_::default(), body]);
    assert_eq!(sparse.read(&mut gpu, ..)?[1].value, mass);
    let totals = totals.read(&mut gpu, ..)?[0];
    assert_eq!((totals.count, totals.frame, totals.knobs.tint), (22, [[1., 4.], [2., 5.], [3., 6.]], tint));
    let words = listed.read(&mut gpu, ..)?;
    let entries: Vec<Knobs> = bytemuck::pod_collect_to_vec(&words[size_of::<Listed>() / 4..]);
    assert_eq!((words[0], entries[1].mass, entries[1].tint), (2, mass, tint));
    Ok(())
}

#[test]
fn keywords_and_our_own_names_work() -> Result<()> {
    let mut gpu = TestGpu::new();
    let out = gpu.buffer("out").zero_init::<r#type::Params_>(1)?;
    let grid = r#type::Result { Ok: r#type::rt_ { r#gen: 5 } };
    let params =
        r#type::Params { self_: 1, self__: 2, r#match: 0.25, frame: 3, params: 4, grid, r#mod: &out };
    let mut kernel = r#type::Kernel::new(&gpu)?;
    // SAFETY: the shader writes one element.
    unsafe { kernel.run(&mut gpu, Groups(1), &params)? };
    let out = out.read(&mut gpu, ..)?[0];
    assert_eq!((out.self_.crate_, out.Kernel._pad0, out.Kernel.r#fn), (54321, 0.25, Vec2::splat(-0.25)));
    Ok(())
}

#[test]
fn stages_make_a_draw() -> Result<()> {
    let mut gpu = TestGpu::new();
    let mut target = Target::new(&gpu, [2, 2])?;
    // SAFETY: the words come from glslang.
    let mut draw = unsafe { Draw::spirv("cover", &cover_vert::SPIRV, &cover_frag::SPIRV) }.build(&gpu)?;
    cover_frag::Params { tint: vec4(1.0, 0.0, 1.0, 1.0) }.bind(&mut draw)?;
    let mut frame = gpu.frame()?;
    frame.clear(&mut target, [0.0; 4])?;
    // SAFETY: the shaders touch no buffer.
    unsafe { frame.draw(&mut draw, &mut target, Vertices(3))? };
    frame.submit()?;
    assert_eq!(target.read(&mut gpu)?.pixels(), [[255, 0, 255, 255]; 4]);
    Ok(())
}

#[test]
fn a_missing_feature_is_refused_by_name() -> Result<()> {
    let mut gpu = TestGpu::with(Gpu::builder().without_feature("shaderFloat16"));
    let error = halves::Kernel::new(&gpu).unwrap_err().to_string();
    assert!(error.contains("halves.comp") && error.contains("shaderFloat16"), "{error}");
    let sum = gpu.buffer("sum").hosted(&[wide_sum::Sum { sum: 1 }])?;
    let mut kernel = wide_sum::Kernel::new(&gpu)?;
    // SAFETY: the shader writes one number.
    unsafe { kernel.run(&mut gpu, Groups(1), &wide_sum::Params { Sum: &sum })? };
    assert_eq!(sum.read(&mut gpu, ..)?[0].sum, 1 + (3 << 40));

    let gpu = TestGpu::with(Gpu::builder().without_feature("shaderInt64"));
    let error = wide_sum::Kernel::new(&gpu).unwrap_err().to_string();
    assert!(error.contains("wide_sum.comp") && error.contains("shaderInt64"), "{error}");
    Ok(())
}

#[test]
fn subgroup_operations_are_refused_exactly_where_the_device_lacks_them() {
    let gpu = TestGpu::new();
    for (operations, extension, call) in [
        (SubgroupFeatureFlags::ARITHMETIC, "arithmetic", "subgroupAdd(n)"),
        (SubgroupFeatureFlags::CLUSTERED, "clustered", "subgroupClusteredAdd(n, 2)"),
        (SubgroupFeatureFlags::SHUFFLE, "shuffle", "subgroupShuffleXor(n, 1)"),
        (SubgroupFeatureFlags::QUAD, "quad", "subgroupQuadSwapDiagonal(n)"),
    ] {
        let glsl = format!(
            "#extension GL_KHR_shader_subgroup_{extension} : require
            layout(binding = 0) buffer B {{ uint n; }};
            void main() {{ n = {call}; }}"
        );
        let built = field_testkit::kernel(&glsl).build(&gpu);
        assert_eq!(
            built.is_ok(),
            gpu.device().properties().subgroup_operations.contains(operations),
            "{call}"
        );
        if let Err(error) = built {
            println!("{error}");
            assert!(error.to_string().contains(&format!("{operations:?}")), "{error}");
        }
    }
}

#[test]
fn uniforms_images_and_samplers_are_parameters() -> Result<()> {
    use blend::*;
    let mut gpu = TestGpu::new();
    let image =
        |texels: &[f32]| gpu.image("image", [2, texels.len() as u32 / 2], Format::R32f).filled(texels);
    let (first, second, result) = (&image(&[4.0, 8.0])?, &image(&[10.0, 30.0])?, &image(&[0.0; 4])?);
    let mut kernel = Kernel::new(&gpu)?;
    for (row, gain) in [(0, None), (1, Some(1.0))] {
        let mixture = Mixture { share: 0.25, tint: Vec3::Z, offsets: [100.0, 200.0] };
        let params = Params { mixture, row, gain, first, second, how: second.sampler(), result };
        // SAFETY: the images have these texels.
        unsafe { kernel.run(&mut gpu, Groups(1), &params)? };
    }
    assert_eq!(result.read::<f32>(&mut gpu, ..)?, [117.0, 223.0, 109.0, 212.0]);
    Ok(())
}
