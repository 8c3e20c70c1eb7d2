//! Fills in the format of a `debugPrintfEXT`. A number is shown as what it is, whatever the format takes it for.

use fish_printf::{Arg, ToArg, printf_c_locale};

use crate::plan::{Format, Number};

/// A width or a precision of more digits than this is left as text.
const MOST_DIGITS: usize = 2;

/// What follows a `%`.
struct Conversion<'a> {
    /// The flags, the width and the precision.
    shape: &'a str,
    letter: char,
}

pub(crate) fn fill(format: &Format, mut words: &[u32]) -> String {
    let (mut text, mut rest, mut arguments) = (String::new(), &*format.text, format.arguments.iter());
    while let Some((before, after)) = rest.split_once('%') {
        text += before;
        let filled = parse(after).and_then(|(conversion, after)| {
            let &(number, lanes) = arguments.next()?;
            let lanes = words.split_off(..lanes * number.words())?.chunks(number.words());
            Some((lanes.map(|lane| conversion.show(number, lane)).collect::<Vec<_>>().join(", "), after))
        });
        let (shown, after) = filled.unwrap_or_else(|| ("%".into(), after.strip_prefix('%').unwrap_or(after)));
        text += &shown;
        rest = after;
    }
    text + rest
}

fn parse(text: &str) -> Option<(Conversion<'_>, &str)> {
    let (shape, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && !"-+ #.".contains(c))?);
    let rest = ["v2", "v3", "v4"].iter().find_map(|lanes| rest.strip_prefix(lanes)).unwrap_or(rest);
    let mut letters = rest.trim_start_matches('l').chars();
    let letter = letters.next().filter(|&letter| letter.is_ascii_alphabetic())?;
    let is_modest =
        shape.split(|c: char| !c.is_ascii_digit()).all(|it| it.trim_start_matches('0').len() <= MOST_DIGITS);
    is_modest.then_some((Conversion { shape, letter }, letters.as_str()))
}

impl Conversion<'_> {
    fn show(&self, number: Number, words: &[u32]) -> String {
        let bits = words.iter().rfold(0_u64, |high, &word| (high << 32) | u64::from(word));
        let (float, signed) = match number {
            Number::Float => (f32::from_bits(bits as u32).into(), None),
            Number::Double => (f64::from_bits(bits), None),
            Number::Int => ((bits as i32).into(), Some(i64::from(bits as i32))),
            Number::Int64 => (bits as i64 as f64, Some(bits as i64)),
            Number::Uint | Number::Uint64 => (bits as f64, None),
        };
        let with = |letter: char, argument: Arg<'_>| {
            let (mut text, format) = (String::new(), format!("%{}{letter}", self.shape));
            printf_c_locale(&mut text, &*format, &mut [argument]).ok().map(|_| text)
        };
        let shown = match (self.letter, number, signed) {
            ('a' | 'A' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G', ..) => with(self.letter, float.to_arg()),
            (_, Number::Float | Number::Double, _) => None,
            ('o' | 'x' | 'X', ..) => with(self.letter, bits.to_arg()),
            ('p', ..) => Some(format!("{bits:#x}")),
            ('c', ..) => u8::try_from(bits).ok().map(|byte| char::from(byte).into()),
            (.., Some(signed)) => with('d', signed.to_arg()),
            _ => with('u', bits.to_arg()),
        };
        shown.unwrap_or_else(|| match number {
            Number::Float => format!("{:?}", float as f32),
            Number::Double => format!("{float:?}"),
            _ => signed.map_or(bits.to_string(), |signed| signed.to_string()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(text: &str, arguments: &[(Number, usize)], words: &[u32]) -> String {
        fill(
            &Format { text: text.into(), place: None, is_of_fragment: false, arguments: arguments.into() },
            words,
        )
    }

    #[test]
    fn numbers_and_vectors_are_shown_as_c_shows_them() {
        let floats = [1.5_f32, -0.25, f32::NAN].map(f32::to_bits);
        assert_eq!(filled("%f|%8.2e", &[(Number::Float, 1); 2], &floats), "1.500000|-2.50e-01");
        assert_eq!(filled("(%.1v3f)", &[(Number::Float, 3)], &floats), "(1.5, -0.2, nan)");
        assert_eq!(
            filled("%04d %x 100%%", &[(Number::Int, 1); 2], &[-7_i32 as u32; 2]),
            "-007 fffffff9 100%"
        );
        assert_eq!(filled("%lu", &[(Number::Uint64, 1)], &[u32::MAX; 2]), u64::MAX.to_string());
    }

    #[test]
    fn zeros_ties_and_exponents_are_shown_as_c_shows_them() {
        let floats = [0.0_f32, 0.0, 1e6, 2.5, f32::NEG_INFINITY].map(f32::to_bits);
        assert_eq!(
            filled("%g %e %g %.0f %f", &[(Number::Float, 1); 5], &floats),
            "0 0.000000e+00 1e+06 2 -inf"
        );
        assert_eq!(filled("%c %s %.3d", &[(Number::Int, 1); 3], &[65, 6, 7]), "A 6 007");
    }

    #[test]
    fn a_format_that_does_not_fit_shows_no_wrong_number() {
        assert_eq!(filled("%d", &[(Number::Float, 1)], &[0.1_f32.to_bits()]), "0.1");
        assert_eq!(filled("%u %.1f", &[(Number::Int, 1); 2], &[-1_i32 as u32, 3]), "-1 3.0");
        assert_eq!(filled("%d %d %s %", &[(Number::Uint, 1)], &[u32::MAX]), "4294967295 %d %s %");
        assert_eq!(filled("%999999999d", &[(Number::Uint, 1)], &[1]), "%999999999d");
    }
}
