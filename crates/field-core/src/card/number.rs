//! Numbers as short as they can be without misleading.

pub(super) const USUAL_DIGITS: usize = 4;
/// Enough to tell any two `f64` apart.
const ALL_DIGITS: usize = 17;
/// The magnitudes written without an exponent. They include every 32-bit integer.
const PLAIN: std::ops::Range<f64> = 1e-4..1e10;

/// A count, with commas.
pub fn count(count: u64) -> String {
    with_commas(&count.to_string())
}

/// Two ends of a range, with enough digits to tell them apart.
pub fn range(low: f64, high: f64) -> [String; 2] {
    [low, high].map(|end| rounded(end, digits_to_tell_apart(low, high)))
}

/// `value` to at least `digits` significant digits. Without an exponent, no whole digit is rounded away, and a
/// value with a fraction never looks like an integer.
pub(super) fn rounded(value: f64, digits: usize) -> String {
    if value.is_nan() {
        return "NaN".to_owned();
    }
    let (sign, size) = (if value < 0.0 { "-" } else { "" }, value.abs());
    if size.is_infinite() {
        return format!("{sign}Inf");
    }
    if size != 0.0 && !PLAIN.contains(&size) {
        let text = format!("{size:.*e}", digits - 1);
        let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        let mantissa = if is_exact(&text, size) { without_trailing_zeros(mantissa) } else { mantissa };
        return format!("{sign}{mantissa}e{exponent}");
    }
    if size.fract() == 0.0 {
        return format!("{sign}{}", count(size as u64));
    }
    let decimals = (digits as i32 - 1 - size.log10().floor() as i32).max(1) as usize;
    let text = format!("{size:.decimals$}");
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, "0"));
    let short = fraction.trim_end_matches('0');
    let fraction = if is_exact(&text, size) && !short.is_empty() { short } else { fraction };
    format!("{sign}{}.{fraction}", with_commas(whole))
}

pub(super) fn digits_to_tell_apart(a: f64, b: f64) -> usize {
    if a == b || !(a.is_finite() && b.is_finite()) {
        return USUAL_DIGITS;
    }
    // Down to the leading digit of the difference.
    let digits = a.abs().max(b.abs()).log10().floor() - (a - b).abs().log10().floor() + 1.0;
    (digits as usize).clamp(USUAL_DIGITS, ALL_DIGITS)
}

/// The nearest `f32`, unless `value` may be an exact integer or lies outside their range.
pub(super) fn as_float(value: f64) -> f64 {
    let may_be_integer = value.fract() == 0.0 && value.abs() <= u64::MAX as f64;
    if may_be_integer || !(value as f32).is_normal() { value } else { f64::from(value as f32) }
}

/// Whether `text` is how one would type `value`, as an `f64` or as the `f32` that most values here began as.
fn is_exact(text: &str, value: f64) -> bool {
    text.parse() == Ok(value) || text.parse::<f32>().map(f64::from) == Ok(value)
}

fn without_trailing_zeros(decimal: &str) -> &str {
    decimal.trim_end_matches('0').trim_end_matches('.')
}

fn with_commas(digits: &str) -> String {
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}
