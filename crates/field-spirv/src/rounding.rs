use half::f16;

/// `f16::from_f64` rounds twice, and so can give the farther of two halves.
pub fn nearest_half(real: f64) -> f16 {
    const EXPONENT_BITS: u64 = f64::INFINITY.to_bits();
    let octave =
        f64::from_bits(real.to_bits() & EXPONENT_BITS).clamp(f16::MIN_POSITIVE.into(), f16::MAX.into());
    let spacing = octave * f64::from(f16::EPSILON);
    f16::from_f64((real / spacing).round_ties_even() * spacing)
}
