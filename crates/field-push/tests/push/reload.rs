use glam::{Mat2, Vec3};

use crate::binding::Knobs;
use crate::*;

#[test]
fn bindings_follow_their_names() -> Result<()> {
    let mut b = push("Knobs k; float t; mat2 m; Points p;");
    b.bind("k", Knobs(1., Vec3::splat(2.)))?.bind_with("t", |step| step as f32)?;
    b.bind("m", Mat2::from_cols_array(&[3., 4., 5., 6.]))?.bind("p", buffer(64, 1, 16))?;
    b.move_onto(push("Points p; float t; layout(row_major) mat2 m; Knobs k;"))?;
    let p = f32::from_bits(64);
    assert_eq!(floats(&mut b, 7), [p, 0., 7., 0., 3., 5., 4., 6., 1., 0., 0., 0., 2., 2., 2.]);
    Ok(())
}

#[test]
fn a_failed_move_changes_nothing() -> Result<()> {
    let mut b = push("Points p; Points q; float t; uint n;");
    b.bind("p", buffer(64, 1, 16))?.bind_with("q", |_| buffer(8, 1, 16))?;
    b.bind_with("t", |step| step as f32)?.bind("n", 5u32)?;
    let before = words(&mut b, 2);
    assert_fails(b.move_onto(push("Points p; Points q; float t; float n;")), &["`n` is float", "uint"]);
    assert_fails(b.move_onto(push("Points p; Points q; uint t; uint n;")), &["`t`", "was float", "now uint"]);
    assert_fails(b.move_onto(push("Packed p; Points q; float t; uint n;")), &["`p`", "12", "16"]);
    assert_fails(b.move_onto(push("Points p; Packed q; float t; uint n;")), &["`q`", "12", "16"]);
    assert_fails(b.move_onto(push("float t; float extra;")), &["`float extra` is not bound"]);
    assert_eq!(words(&mut b, 2), before);
    Ok(())
}

#[test]
fn a_member_that_goes_and_returns_keeps_its_binding() -> Result<()> {
    let mut b = push("float a; float t;");
    b.bind("a", 1f32)?.bind_with("t", |step| step as f32)?;
    let mut next = push("float extra;");
    next.bind("extra", 2f32)?;
    b.move_onto(next)?;
    assert_eq!(floats(&mut b, 3), [2.]);
    b.move_onto(push("float t; float extra; float a;"))?;
    assert_eq!(floats(&mut b, 3), [3., 2., 1.]);
    Ok(())
}
