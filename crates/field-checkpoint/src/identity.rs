use std::collections::{BTreeMap, BTreeSet};

use crate::{Error, Result};

/// What makes one simulation that simulation: named facts, compared one by one so that a refusal can say which
/// differs. Leave out what may change between a checkpoint and its use, such as paths and slot texts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    facts: BTreeMap<String, String>,
}

impl Identity {
    /// An identity with no facts.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a fact, such as `with("buffer state", "40000 × vec4")`.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl std::fmt::Display) -> Self {
        let one_line = |text: &str| text.replace(char::is_control, " ");
        self.facts.insert(one_line(name), one_line(&value.to_string()));
        self
    }

    /// Adds a shader's code. Comments, spacing and line endings do not count.
    #[must_use]
    pub fn with_glsl(self, name: &str, source: &str) -> Self {
        self.with(name, format_args!("code {:016x}", fnv1a(&significant_text(source))))
    }

    /// Fails with [`Error::DifferentIdentity`] unless `now` has the same facts as this, the checkpoint's, identity.
    pub fn check(&self, now: &Self) -> Result<()> {
        const LISTED: usize = 4;
        let names: BTreeSet<_> = self.facts.keys().chain(now.facts.keys()).collect();
        let mut differences: Vec<String> = names
            .into_iter()
            .filter_map(|name| match (self.facts.get(name), now.facts.get(name)) {
                (Some(then), Some(now)) if then == now => None,
                (Some(then), Some(now)) => Some(format!("{name} was {then} and is now {now}")),
                (Some(_), None) => Some(format!("{name} is only in the checkpoint")),
                (None, _) => Some(format!("{name} is not in the checkpoint")),
            })
            .collect();
        if differences.len() > LISTED {
            let rest = differences.split_off(LISTED).len();
            differences.push(format!("and {rest} more"));
        }
        if differences.is_empty() { Ok(()) } else { Err(Error::DifferentIdentity(differences.join("; "))) }
    }

    pub(crate) fn to_text(&self) -> String {
        self.facts.iter().map(|(name, value)| format!("{name}\t{value}\n")).collect()
    }

    pub(crate) fn from_text(text: &str) -> Self {
        text.lines()
            .filter_map(|line| line.split_once('\t'))
            .fold(Self::new(), |all, (name, value)| all.with(name, value))
    }
}

/// The source without comments, and with a space only where two words would otherwise join.
fn significant_text(source: &str) -> String {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut kept = String::new();
    let mut rest = source;
    let mut after_gap = false;
    while let Some(c) = rest.chars().next() {
        let gap = if rest.starts_with("//") {
            rest.find(['\n', '\r']).unwrap_or(rest.len())
        } else if let Some(comment) = rest.strip_prefix("/*") {
            comment.find("*/").map_or(rest.len(), |end| end + 4)
        } else if c.is_whitespace() || c == '\u{feff}' {
            c.len_utf8()
        } else {
            if after_gap && is_word(c) && kept.ends_with(is_word) {
                kept.push(' ');
            }
            kept.push(c);
            0
        };
        after_gap = gap > 0;
        rest = &rest[gap.max(c.len_utf8())..];
    }
    kept
}

/// Stored in files, so it must never change, which rules out the standard library's hasher.
fn fnv1a(text: &str) -> u64 {
    text.bytes()
        .fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}
