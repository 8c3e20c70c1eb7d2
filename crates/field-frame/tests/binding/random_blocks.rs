//! Random push blocks in every layout. The numbers 1, 2, 3 ... go in by declaration order, and must come out so.

use std::cell::Cell;

use fastrand::Rng;
use field_push::{Scalar, Type};

use crate::*;

/// A GLSL type, and the suffixes that reach each of its numbers.
#[derive(Clone)]
struct Shape(&'static str, Vec<String>);

fn indexed(len: usize, inner: &[String]) -> Vec<String> {
    (0..len).flat_map(|index| inner.iter().map(move |rest| format!("[{index}]{rest}"))).collect()
}

/// Declarations of one to three members, and the paths of their numbers.
fn members(rng: &mut Rng, shapes: &[Shape]) -> (String, Vec<String>) {
    let (mut glsl, mut paths) = (String::new(), Vec::new());
    for index in 0..rng.usize(1..=3) {
        let Shape(name, parts) = &shapes[rng.usize(..shapes.len())];
        let dimensions = [0, 0, 0, 1, 1, 2][rng.usize(..6)];
        glsl += &format!("{name} m{index}{}; ", "[2]".repeat(dimensions));
        let parts = (0..dimensions).fold(parts.clone(), |parts, _| indexed(2, &parts));
        paths.extend(parts.iter().map(|part| format!(".m{index}{part}")));
    }
    (glsl, paths)
}

struct Counting<'a>(&'a Cell<u8>);

impl Value for Counting<'_> {
    fn write(&self, to: Target<'_>) -> Result<()> {
        let next = || self.0.replace(self.0.get() + 1);
        match to.ty() {
            Type::Scalar(Scalar::U8) => next().write(to),
            Type::Scalar(Scalar::I16) => i16::from(next()).write(to),
            Type::Scalar(Scalar::F32) => f32::from(next()).write(to),
            Type::Scalar(Scalar::F64) => f64::from(next()).write(to),
            Type::Vector { len, .. } | Type::Array { len, .. } | Type::Matrix { columns: len, .. } => {
                to.elements((0..*len).map(|_| self))
            }
            Type::Struct(ty) => {
                let fields: Vec<_> = ty.members().iter().map(|member| (member.name(), self as _)).collect();
                to.fields(&fields)
            }
            _ => Err(to.mismatch("a count")),
        }
    }
}

#[test]
fn every_number_lands_where_the_driver_reads_it() -> Result<()> {
    let shape = |name, lens: &[usize]| {
        Shape(name, lens.iter().rev().fold(vec![String::new()], |inner, len| indexed(*len, &inner)))
    };
    let basic = [
        shape("uint8_t", &[]),
        shape("float", &[]),
        shape("double", &[]),
        shape("i16vec3", &[3]),
        shape("vec2", &[2]),
        shape("vec3", &[3]),
        shape("mat2", &[2, 2]),
        shape("mat2x3", &[2, 3]),
        shape("mat3x2", &[3, 2]),
    ];
    let (mut gpu, mut rng, mut ran) = (TestGpu::new(), Rng::with_seed(7), 0);
    while ran < 40 {
        let (inner, inner_paths) = members(&mut rng, &basic);
        let shapes = [&basic[..], &vec![Shape("Inner", inner_paths); 4]].concat();
        let (outer, paths) = members(&mut rng, &shapes);
        if paths.len() > 28 {
            continue;
        }
        let layout = ["std430", "scalar", "std430, row_major", "scalar, row_major"][ran % 4];
        let block = format!(
            "struct Inner {{ {inner} }}; layout(push_constant, {layout}) uniform P {{ {outer} }} pc;"
        );
        let body: String = paths.iter().map(|path| format!("put(float(pc{path}));")).collect();
        let mut k = match build(&gpu, &block, &body) {
            Err(error) if error.to_string().contains("maxPushConstantsSize") => continue,
            built => built?,
        };
        println!("{block}");
        let count = Cell::new(1);
        for index in 0..k.with_bindings(|it| it.push_members().len()) {
            k.bind(&format!("m{index}"), Counting(&count))?;
        }
        assert_echo(&mut gpu, &mut k, &(1..=paths.len()).map(|n| n as f32).collect::<Vec<_>>())?;
        ran += 1;
    }
    Ok(())
}
