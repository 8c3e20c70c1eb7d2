//! Reads numbers as a scene does, and refuses those that would become other numbers in silence.
//!
//! An error is the end of a sentence: "1e-50 is …".

use field_push::Scalar;

/// Reads a decimal number. `inf` and `nan` are taken where they are spelt out.
pub fn parse(text: &str) -> Result<f64, &'static str> {
    let real: f64 = text.parse().map_err(|_| "not a number")?;
    let digits = text.split(['e', 'E']).next().unwrap_or_default();
    let has_digits = digits.contains(|c| matches!(c, '1'..='9'));
    match real {
        0.0 if has_digits => Err("too small, and would become zero"),
        _ if real.is_infinite() && has_digits => Err("too large"),
        _ => Ok(real),
    }
}

/// The value that a float of this type would hold.
pub(crate) fn rounded(real: f64, to: Scalar) -> f64 {
    match to {
        Scalar::F16 => field_spirv::nearest_half(real).to_f64(),
        Scalar::F32 => f64::from(real as f32),
        _ => real,
    }
}

/// The value that a float of this type would hold, unless that overflows or vanishes.
pub fn fit(real: f64, to: Scalar) -> Result<f64, String> {
    match rounded(real, to) {
        0.0 if real != 0.0 => Err(format!("too small for a {to}, and would become zero")),
        held if held.is_finite() != real.is_finite() => Err(format!("out of the range of a {to}")),
        held => Ok(held),
    }
}
