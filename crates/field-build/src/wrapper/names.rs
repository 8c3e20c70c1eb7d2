//! Turns GLSL and file names into Rust identifiers that are all different.

use std::collections::HashSet;

/// Strict and reserved keywords of every edition. All can be raw identifiers.
const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum extern false \
    final fn for gen if impl in let loop macro match mod move mut override priv pub ref return static struct trait \
    true try type typeof unsafe unsized use virtual where while yield";

/// These cannot even be raw identifiers.
const FORBIDDEN: &str = "_ crate self Self super";

/// What generated code relies on, and a type of the same name would hide.
pub(super) const OUR_TYPES: &str = "rt i8 u8 i16 u16 i32 u32 i64 u64 f32 f64";

/// One namespace.
pub(super) struct Names(HashSet<String>);

impl Names {
    /// Each of `reserved` is a list of names with spaces between them.
    pub(super) fn new(reserved: &[&str]) -> Self {
        let lists = reserved.iter().chain([&FORBIDDEN]);
        Self(lists.flat_map(|list| list.split_whitespace()).map(str::to_owned).collect())
    }

    /// The name itself, as `r#name` if it is a keyword, and with `_` appended for as long as it is taken.
    pub(super) fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if !name.starts_with(|c: char| !c.is_ascii_digit()) {
            name.insert(0, '_');
        }
        while !self.0.insert(name.clone()) {
            name.push('_');
        }
        if KEYWORDS.split_whitespace().any(|keyword| keyword == name) { format!("r#{name}") } else { name }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_becomes_a_distinct_identifier() {
        let mut names = Names::new(&["Params"]);
        let claimed = ["type", "type", "self", "self_", "Params", "2d-blur", "größe", "", "_"];
        assert_eq!(
            claimed.map(|name| names.claim(name)),
            ["r#type", "type_", "self_", "self__", "Params_", "_2d_blur", "gr__e", "__", "___"]
        );
    }
}
