//! The normal quantile from adds and multiplies alone, in the same order as in `random.glsl`.
//!
//! Each polynomial interpolates its function at the Chebyshev points of its interval, and is listed from the
//! highest power down. Changing a coefficient or the order of operations changes every user's results.

/// log2(1 + f) / f, for 1 + f between √½ and √2.
const LOG2: [f32; 9] = [
    1.2310968e-1,
    -2.0586188e-1,
    2.1607822e-1,
    -2.3916988e-1,
    2.8790325e-1,
    -3.6069328e-1,
    4.8091075e-1,
    -7.2134745e-1,
    std::f32::consts::LOG2_E,
];

/// √2 erfinv(x) / x in powers of w − 4, for w = −log2(1 − x²) from 0 to 8.
const CENTRE: [f32; 10] = [
    -3.7163855e-10,
    4.737813e-10,
    5.157654e-8,
    -4.062928e-7,
    -2.2196261e-6,
    6.797704e-5,
    -4.8027435e-4,
    -3.46931e-3,
    2.3928216e-1,
    2.2179198,
];

/// The same in powers of w − 19.5, for w from 8 to 31.
const TAIL: [f32; 12] = [
    -7.9238127e-16,
    1.857059e-14,
    -5.4168712e-14,
    -1.2347132e-12,
    2.2777825e-11,
    -1.090361e-9,
    4.00592e-8,
    -1.2554722e-6,
    4.1697847e-5,
    -1.6937887e-3,
    1.3442911e-1,
    4.968612,
];

/// The standard normal's quantile at (`bits` + ½) / 2³². In GLSL, `fieldNormalFromBits`.
///
/// It is never zero and is within ±6.34. Inverting the bits negates it exactly, which gives antithetic pairs.
pub fn normal_from_bits(bits: u32) -> f32 {
    let upper = bits >= 0x8000_0000;
    let outside = (if upper { !bits } else { bits }) * 2 + 1;
    // x is the chance of a value nearer to zero. Both it and 1 − x come from integers, so neither cancels.
    let x = fraction(outside.wrapping_neg());
    let w = -log2(fraction(outside) * (1.0 + x));
    let size = x * if w < 8.0 { polynomial(&CENTRE, w - 4.0) } else { polynomial(&TAIL, w - 19.5) };
    if upper { size } else { -size }
}

/// `bits` / 2³². Each half converts exactly, which leaves the rounding to the add.
fn fraction(bits: u32) -> f32 {
    (bits >> 16) as f32 * (1.0 / 65_536.0) + (bits & 0xFFFF) as f32 * (1.0 / 4_294_967_296.0)
}

fn log2(value: f32) -> f32 {
    let bits = value.to_bits().cast_signed();
    let exponent = (bits - std::f32::consts::FRAC_1_SQRT_2.to_bits().cast_signed()) >> 23;
    let f = f32::from_bits((bits - (exponent << 23)).cast_unsigned()) - 1.0;
    polynomial(&LOG2, f) * f + exponent as f32
}

fn polynomial(coefficients: &[f32], at: f32) -> f32 {
    coefficients[1..].iter().fold(coefficients[0], |sum, coefficient| sum * at + coefficient)
}
