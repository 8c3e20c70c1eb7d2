//! Any format of a `debugPrintfEXT` is filled in, to a modest length. The input is a byte for the type of each of four
//! arguments, sixteen bytes that their words repeat, and the format.
#![no_main]

use plan::{Format, Number};

// A guard fills in only the formats that a device has printed, so the file that does it is compiled in here.
#[path = "../../../crates/field-guard/src/printf.rs"]
mod printf;

mod plan {
    pub struct Format {
        pub text: String,
        pub arguments: Vec<(Number, usize)>,
    }

    #[derive(Clone, Copy)]
    pub enum Number {
        Int,
        Uint,
        Float,
        Int64,
        Uint64,
        Double,
    }

    impl Number {
        pub const ALL: [Self; 6] =
            [Self::Int, Self::Uint, Self::Float, Self::Int64, Self::Uint64, Self::Double];

        pub fn words(self) -> usize {
            if matches!(self, Self::Int | Self::Uint | Self::Float) { 1 } else { 2 }
        }
    }
}

/// The largest double in full, with the most decimals that a format can ask for, and a comma.
const LONGEST_NUMBER: usize = 420;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((types, rest)) = bytes.split_first_chunk::<4>() else { return };
    let Some((values, text)) = rest.split_first_chunk::<16>() else { return };
    let arguments = types.map(usize::from).map(|it| (Number::ALL[it % 6], 1 + it / 6 % 4));
    let format = Format { text: String::from_utf8_lossy(text).into_owned(), arguments: arguments.into() };
    let filled = printf::fill(&format, &fieldstate_fuzz::words(values).repeat(8));
    let numbers: usize = arguments.iter().map(|&(_, lanes)| lanes).sum();
    assert!(filled.len() <= format.text.len() + numbers * LONGEST_NUMBER);
});
