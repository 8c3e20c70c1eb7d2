//! Numbers with few enough digits to fit on a row. Tooltips and cards have more.

use field_core::card::range_text;
use field_inspect::{Followed, Kind, Number, ValueFigures};

/// From the lowest component to the highest. To fit in this many letters it is rounded, since a number that is cut
/// short may lose its exponent.
pub(super) fn range_within(value: &ValueFigures, letters: usize) -> Option<String> {
    let low = value.min().into_iter().map(Number::to_f64).reduce(f64::min)?;
    let high = value.max().into_iter().map(Number::to_f64).reduce(f64::max)?;
    let whole =
        if value.distinct_lanes() == 1 { value.range_text(0)? } else { range_text(low, high).join(" … ") };
    let shorter =
        [3, 2, 1].into_iter().map(|digits| format!("{} … {}", rounded(low, digits), rounded(high, digits)));
    let mut texts = [whole.clone()].into_iter().chain(shorter.filter(|_| low < high));
    Some(texts.find(|text| text.chars().count() <= letters).unwrap_or(whole))
}

/// Its components, with no brackets around them.
pub(super) fn brief(followed: &Followed) -> String {
    if !matches!(followed.kind, Kind::Float | Kind::Double) {
        return followed.value_text().trim_matches(['(', ')']).to_owned();
    }
    let digits = if followed.value.len() > 2 { 2 } else { 4 };
    Vec::from_iter(followed.value.iter().map(|number| rounded(number.to_f64(), digits))).join(", ")
}

/// To this many significant digits, with an exponent if that is shorter.
fn rounded(number: f64, digits: usize) -> String {
    let rounded: f64 = format!("{number:.*e}", digits - 1).parse().unwrap_or(number);
    let (plain, with_exponent) = (rounded.to_string(), format!("{rounded:e}"));
    if plain.len() <= with_exponent.len() + 1 { plain } else { with_exponent }
}

#[test]
fn rounding_keeps_the_size_of_a_number() {
    let texts =
        [0.99371, -1234.5, 9.839e-5, 4.3e9, 0.0, f64::NAN, f64::NEG_INFINITY].map(|it| rounded(it, 2));
    assert_eq!(texts, ["0.99", "-1200", "9.8e-5", "4.3e9", "0", "NaN", "-inf"]);
}
