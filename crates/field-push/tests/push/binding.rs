use std::sync::Arc;

use field_push::{Scalar, Target, Type, Value};
use glam::{Mat3, Vec3, vec3};

use crate::*;

pub(crate) struct Knobs(pub(crate) f32, pub(crate) Vec3);

impl Value for Knobs {
    fn write(&self, to: Target<'_>) -> Result<()> {
        to.fields(&[("wind", &self.1), ("gain", &self.0)])
    }
}

#[test]
fn numbers_of_every_width() -> Result<()> {
    let mut b =
        push("int8_t a; uint8_t b; float16_t h; bool yes; int64_t wide; double d; i16vec2 pair; uint16_t u;");
    b.bind("a", -1i8)?.bind("b", 2u8)?.bind("h", half::f16::ONE)?.bind("yes", true)?.bind("wide", -2i64)?;
    b.bind("d", 1.0f64)?.bind("pair", [3i16, 4])?.bind("u", 5u16)?;
    assert_eq!(words(&mut b, 0), [0x3c00_02ff, 1, !1, !0, 0, 0x3ff0_0000, 0x0004_0003, 5]);
    Ok(())
}

#[test]
fn matrices_follow_the_declared_order() -> Result<()> {
    let m = Mat3::from_cols_array(&[1., 2., 3., 4., 5., 6., 7., 8., 9.]);
    assert_eq!(floats(push("mat3 m;").bind("m", m)?, 0), [1., 2., 3., 0., 4., 5., 6., 0., 7., 8., 9., 0.]);
    let mut rows = push("layout(row_major) mat3 m;");
    assert_eq!(floats(rows.bind("m", m)?, 0), [1., 4., 7., 0., 2., 5., 8., 0., 3., 6., 9., 0.]);
    let mut tall = push("layout(row_major) mat2x3 m;");
    assert_eq!(floats(tall.bind("m", [vec3(1., 2., 3.), vec3(4., 5., 6.)])?, 0), [1., 4., 2., 5., 3., 6.]);
    assert_fails(tall.bind("m", m), &["mat2x3", "Mat3"]);
    Ok(())
}

#[test]
fn structs_and_arrays_whole_and_by_path() -> Result<()> {
    let mut b = push("Knobs k[2]; float gains[3];");
    b.bind("k[0]", Knobs(1., Vec3::splat(2.)))?.bind("pc.k[1].gain", 3f32)?;
    assert_fails(b.resolve(0), &["`vec3 k[1].wind`, `float[3] gains` are not bound"]);
    b.bind("k[1].wind", Vec3::splat(4.))?.bind("gains", &[5f32, 6., 7.][..])?;
    b.bind_with("gains[1]", |step| step as f32)?;
    let expected = [1., 0., 0., 0., 2., 2., 2., 0., 3., 0., 0., 0., 4., 4., 4., 0., 5., 9., 7.];
    assert_eq!(floats(&mut b, 9), expected);

    assert_fails(b.bind("gains", [0f32; 2]), &["float[3]", "a list of 2"]);
    assert_fails(b.bind("gains", [&0f32 as &dyn Value, &0f32, &0u32]), &["`gains[2]` is float", "u32"]);
    assert_fails(b.bind("k[0].gian", 0f32), &["did you mean `gain`"]);
    for path in
        ["gains[3]", "gains[-1]", "gains[", "gains[0]é", "k.gain", "k[0].wind.x", "", ".", "pc", "pc."]
    {
        assert!(b.bind(path, 0f32).is_err(), "{path}");
    }
    assert_eq!(floats(&mut b, 9), expected, "a failed call changes nothing");
    Ok(())
}

#[test]
fn only_a_name_that_is_much_alike_is_suggested() {
    let mut b = push("float x; float dt; float threads; float gain;");
    for (name, suggested) in
        [("X", "x"), ("td", "dt"), ("dtt", "dt"), ("thraeds", "threads"), ("gains", "gain")]
    {
        assert_fails(b.bind(name, 0f32), &[&format!("did you mean `{suggested}`?")]);
    }
    for name in ["y", "", "dx", "repeat", "größe", "grün"] {
        assert_fails(b.bind(name, 0f32), &[&format!("`{name}` (known: x, dt, threads, gain)")]);
    }
}

#[test]
fn a_float_is_never_narrowed() {
    let mut b = push("float single; float16_t tiny; vec2 pair;");
    for value in [1e-50, 1e39, 1.0] {
        assert_fails(b.bind("single", value), &["`single` is float", "f64"]);
        assert_fails(b.bind("tiny", value as f32), &["`tiny` is float16_t", "f32"]);
        assert_fails(b.bind("pair", glam::DVec2::splat(value)), &["`pair` is vec2", "DVec2"]);
    }
}

#[test]
fn an_array_takes_a_buffer_only_as_far_as_an_index_reaches() -> Result<()> {
    let mut b = push("Points points; uint64_t address;");
    let [most, over] = [1 << 28, (1 << 28) + 1].map(|len| buffer(256, len, 16));
    b.bind("points", most)?.bind("address", &over)?;
    assert_fails(b.bind("points", &over), &["4294967312 bytes", "4 GiB", "uint64_t"]);
    b.bind_with("points", move |_| over.clone())?;
    assert_fails(b.resolve(0), &["4 GiB"]);
    Ok(())
}

#[test]
fn mistakes_name_the_member() -> Result<()> {
    let mut b = bindings(SIM);
    b.set_slot_names(["force"]);
    assert_fails(b.bind("count", 1f32), &["`count` is uint", "f32"]);
    assert_fails(b.bind("state", 8u64), &["`state` is buffer State", "u64"]);
    assert_fails(b.bind("prevstate", 1u32), &["`prevstate`", "did you mean `prevState`"]);
    assert_fails(b.bind("force", 1f32), &["is a slot", ".slot(\"force\")"]);
    assert_fails(b.check_complete(), &["buffer State heat", "float dt"]);
    b.check_push_limit(56)?;
    assert_fails(push("vec4 v[9];").check_push_limit(128), &["144 bytes", "128"]);
    assert_fails(
        Bindings::new([&reflect("layout(push_constant) uniform P { vec4 v[99999]; };")]),
        &["1599984"],
    );
    assert_fails(push("uint n;").bind_with("n", |_| 1f32)?.resolve(0), &["`n` is uint", "f32"]);
    Ok(())
}

#[test]
fn a_closure_is_asked_once_at_each_resolve() -> Result<()> {
    let mut b = push("Knobs k;");
    let mut asked = 0.0;
    b.bind_with("k", move |step| {
        asked += 1.0;
        Knobs(asked, Vec3::splat(step as f32))
    })?;
    b.check_complete()?;
    assert_fails(b.bind("k.gain", 1f32), &["closure", "`k`"]);
    assert_eq!([7, 7].map(|step| floats(&mut b, step)[0]), [1.0, 2.0]);
    assert_eq!(floats(b.bind("k", Knobs(9., Vec3::ONE))?, 0)[0], 9.0);
    Ok(())
}

#[test]
fn strides_and_sizes_are_checked() -> Result<()> {
    let mut b = push("Points padded; Packed packed;");
    assert_fails(
        b.bind("padded", buffer(64, 10, 12)),
        &["`padded`", "stride of 16", "are 12 bytes", "scalar"],
    );
    assert_fails(
        b.bind("padded", BufferRef::new("plain", vk::Buffer::from_raw(1), 0, 16)),
        &["no device address"],
    );
    b.bind("padded", buffer(64, 10, 16))?.bind("packed", buffer(1 << 32, 10, 12))?;
    assert_eq!(words(&mut b, 0), [64, 0, 0, 1]);

    let mut b = bindings(
        "layout(binding = 0) buffer A { vec3 v[4]; } table;
        layout(binding = 1) buffer B { uint n; vec3 v[]; } listed;",
    );
    assert_fails(b.bind("table", buffer(64, 3, 16)), &["needs 64 bytes", "has 48"]);
    assert_fails(b.bind("table", buffer(64, 30, 12)), &["stride of 16", "are 12"]);
    assert_fails(b.bind("listed", buffer(64, 30, 12)), &["stride of 16", "are 12"]);
    b.bind("table", buffer(64, 1, 64))?.bind("listed", buffer(64, 40, 4))?.check_complete()
}

#[test]
fn storage_blocks_come_out_by_set_and_binding() -> Result<()> {
    let mut b = bindings(
        "layout(set = 1, binding = 0) buffer Far { float v[]; } data;
        layout(set = 0, binding = 5) buffer Bodies { vec4 bodies[]; };
        layout(push_constant) uniform P { uint data; } pc;",
    );
    assert_fails(b.check_complete(), &["`buffer Far data`", "`buffer Bodies`"]);
    b.bind("bodies", buffer(8, 1, 16))?.bind_with("data", |step| buffer(step, 1, 4))?;
    assert_fails(b.resolve(0), &["`uint pc.data` is not bound"]);
    let resolved = b.bind("pc.data", 3u32)?.resolve(24)?;
    let found: Vec<_> =
        resolved.storage().map(|(b, buffer)| (b.set(), b.binding(), buffer.address())).collect();
    assert_eq!((found, resolved.push_bytes()), (vec![(0, 5, 8), (1, 0, 24)], &3u32.to_ne_bytes()[..]));
    Ok(())
}

#[test]
fn a_binding_keeps_its_buffer_alive() -> Result<()> {
    let owner = Arc::new(());
    let mut b = push("Points a; Points b;");
    b.bind("a", buffer(8, 1, 16).with_owner(owner.clone()))?;
    let mut once = Some(buffer(8, 1, 16).with_owner(owner.clone()));
    b.bind_with("b", move |_| once.take().unwrap_or_else(|| buffer(8, 1, 16)))?.resolve(0)?;
    assert_eq!(Arc::strong_count(&owner), 3);
    b.resolve(1)?;
    assert_eq!(Arc::strong_count(&owner), 2);
    b.bind("a", buffer(8, 1, 16))?;
    assert_eq!(Arc::strong_count(&owner), 1);
    Ok(())
}

#[test]
fn stages_merge_by_name() -> Result<()> {
    let vertex = stage(Stage::Vertex, "layout(push_constant) uniform P { vec2 scale; float size; } pc;");
    let merge = |members: &str| {
        let fragment = stage(Stage::Fragment, &format!("layout(push_constant) uniform Q {{ {members} }} q;"));
        Bindings::new([&vertex, &fragment])
    };
    let mut b = merge("layout(offset = 8) float size; float alpha;")?;
    assert_eq!(
        floats(b.bind("scale", [1f32, 2.])?.bind("size", 3f32)?.bind("alpha", 4f32)?, 0),
        [1., 2., 3., 4.]
    );
    assert_eq!(
        b.push_range().unwrap().stage_flags,
        vk::ShaderStageFlags::VERTEX | vk::ShaderStageFlags::FRAGMENT
    );
    assert_fails(merge("float alpha;"), &["vec2 scale", "float alpha"]);
    assert_fails(merge("vec2 scale; uint size;"), &["float size", "uint size"]);
    let clash =
        reflect("layout(binding = 0) buffer A { uint x; } a; layout(binding = 0) buffer B { uint y; } b;");
    assert_fails(Bindings::new([&clash]), &["`a`", "`b`", "binding 0"]);
    Ok(())
}

#[test]
fn a_value_can_adapt_to_its_member() -> Result<()> {
    struct Number(f64);
    impl Value for Number {
        fn write(&self, to: Target<'_>) -> Result<()> {
            match to.ty() {
                Type::Scalar(Scalar::F32) => (self.0 as f32).write(to),
                Type::Scalar(Scalar::U32) if self.0.fract() == 0.0 => (self.0 as u32).write(to),
                _ => Err(to.mismatch(self.0)),
            }
        }
    }
    let mut b = push("uvec2 size; float dt;");
    assert_fails(b.bind("size", [Number(1.0), Number(2.5)]), &["`size[1]` is uint", "2.5"]);
    b.bind("size", [Number(1.0), Number(2.0)])?.bind("dt", Number(0.5))?;
    assert_eq!(words(&mut b, 0), [1, 2, 0.5f32.to_bits()]);
    Ok(())
}
