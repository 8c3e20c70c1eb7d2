use super::{Vec4, lanes2};

/// What a divisor of zero becomes.
const INSTEAD_OF_ZERO: f32 = 1e-5;

pub(crate) fn divide(a: f32, b: f32) -> f32 {
    a / if b == 0.0 { INSTEAD_OF_ZERO } else { b }
}

pub(crate) fn modulo(a: f32, b: f32) -> f32 {
    if b.is_infinite() {
        return f32::NAN;
    }
    let b = if b == 0.0 { 1.0 } else { b };
    let rest = (a % b).abs();
    let rest = if a.is_sign_negative() == b.is_sign_negative() { rest } else { b.abs() - rest };
    // The subtraction can round up to a whole divisor.
    if rest == b.abs() { 0.0 } else { rest.copysign(b) }
}

pub(crate) fn safe_power(a: f32, b: f32) -> f32 {
    if a == 0.0 && b < 0.0 { INSTEAD_OF_ZERO } else { a.abs() }.powf(b)
}

pub(crate) fn atan2(y: f32, x: f32) -> f32 {
    if x == 0.0 && y == 0.0 { 0.0 } else { y.atan2(x) }
}

/// NaN gives 0, as it does in a GPU's saturating instructions.
pub(crate) fn saturate(a: f32) -> f32 {
    if a > 0.0 { a.min(1.0) } else { 0.0 }
}

pub(crate) fn smooth(a: f32) -> f32 {
    let t = saturate(a);
    t * t * (3.0 - 2.0 * t)
}

pub(crate) fn ramp(x: f32, lo: f32, hi: f32) -> f32 {
    let [x, lo, hi] = [x, lo, hi].map(f64::from);
    if lo == hi { mask(x >= lo) } else { saturate(((x - lo) / (hi - lo)) as f32) }
}

pub(crate) fn pulse(x: f32, centre: f32, width: f32) -> f32 {
    smooth(ramp(-(x - centre).abs(), -width.abs(), 0.0))
}

pub(crate) fn mask(condition: bool) -> f32 {
    f32::from(condition)
}

pub(crate) fn is_true(a: f32) -> bool {
    a.abs() >= 0.5
}

/// Over the lanes that both have.
pub(crate) fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// No float's square overflows or vanishes in a double.
fn wide_length(a: &[f32]) -> f64 {
    a.iter().map(|&lane| f64::from(lane) * f64::from(lane)).sum::<f64>().sqrt()
}

pub(crate) fn length(a: &[f32]) -> f32 {
    wide_length(a) as f32
}

pub(crate) fn normalize(a: Vec4) -> Vec4 {
    let length = wide_length(&a);
    a.map(|lane| (f64::from(lane) / length) as f32)
}

pub(crate) fn distance(operands: [Vec4; 4], lanes: usize) -> Vec4 {
    [length(&lanes2(operands, |a, b| a - b)[..lanes]); 4]
}

pub(crate) fn unit([x, y, z, _]: Vec4) -> Vec4 {
    let [x, y, z, _] = if [x, y, z] == [0.0; 3] { [0.0; 4] } else { normalize([x, y, z, 0.0]) };
    [x, y, z, 0.0]
}

pub(crate) fn cross(a: Vec4, b: Vec4) -> Vec4 {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0], 1.0]
}

pub(crate) fn rotate([x, y, z, w]: Vec4, angle: f32) -> Vec4 {
    let (sin, cos) = angle.sin_cos();
    [x * cos - y * sin, x * sin + y * cos, z, w]
}

pub(crate) fn box_distance(c: Vec4, extent: Vec4) -> f32 {
    let q = [0, 1, 2].map(|axis| c[axis].abs() - extent[axis]);
    length(&q.map(|q| q.max(0.0))) + q[0].max(q[1]).max(q[2]).min(0.0)
}

pub(crate) fn smin(a: f32, b: f32, k: f32) -> f32 {
    let width = k.abs();
    let overlap = divide((width - (a - b).abs()).max(0.0), width);
    a.min(b) - 0.25 * width * overlap * overlap
}
