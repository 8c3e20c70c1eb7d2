use std::collections::{BTreeMap, BTreeSet};

use crate::fingerprint::{of_characters, of_tokens};
use crate::{Error, Result};

/// What makes one simulation that simulation: named facts, compared one by one so that a refusal can say which
/// differs. Leave out what may change between a checkpoint and its use, such as paths and slot texts.
#[derive(Clone, Debug, Default)]
pub struct Identity {
    facts: BTreeMap<String, String>,
    /// For the facts that are code, a hash of its tokens. The fact itself is a coarser hash, which misses some edits,
    /// and decides only against a checkpoint that has no other.
    tokens: BTreeMap<String, String>,
}

impl Identity {
    /// An identity with no facts.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a fact, such as `with("buffer state", "40000 × vec4")`.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl std::fmt::Display) -> Self {
        self.tokens.remove(&one_line(name));
        self.facts.insert(one_line(name), one_line(&value.to_string()));
        self
    }

    /// Adds a shader's code. Comments, spacing and line endings do not count.
    #[must_use]
    pub fn with_glsl(self, name: &str, source: &str) -> Self {
        self.with_glsl_files(name, &[source])
    }

    /// Adds a shader's code from the texts of its files, its includes among them.
    #[must_use]
    pub fn with_glsl_files(self, name: &str, sources: &[&str]) -> Self {
        let mut identity = self.with(name, format_args!("code {:016x}", of_characters(&sources.join("\n"))));
        identity.tokens.insert(one_line(name), format!("code {:016x}", of_tokens(sources)));
        identity
    }

    /// The text of a fact.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.facts.get(&one_line(name)).map(String::as_str)
    }

    /// Fails with [`Error::DifferentIdentity`] unless `now` has the same facts as this, the checkpoint's, identity.
    pub fn check(&self, now: &Self) -> Result<()> {
        const LISTED: usize = 4;
        let names: BTreeSet<_> = self.facts.keys().chain(now.facts.keys()).collect();
        let mut differences: Vec<String> = names
            .into_iter()
            .filter_map(|name| match self.sides(now, name) {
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

    /// The finest form of a fact that both have.
    fn sides<'a>(&'a self, other: &'a Self, name: &str) -> (Option<&'a String>, Option<&'a String>) {
        match (self.tokens.get(name), other.tokens.get(name)) {
            both @ (Some(_), Some(_)) => both,
            _ => (self.facts.get(name), other.facts.get(name)),
        }
    }

    /// The facts, and the hashes of tokens.
    pub(crate) fn to_texts(&self) -> [String; 2] {
        [&self.facts, &self.tokens]
            .map(|all| all.iter().map(|(name, value)| format!("{name}\t{value}\n")).collect())
    }

    pub(crate) fn from_texts(texts: [&str; 2]) -> Self {
        let [facts, tokens] = texts.map(|text| {
            let pairs = text.lines().filter_map(|line| line.split_once('\t'));
            pairs.map(|(name, value)| (one_line(name), one_line(value))).collect()
        });
        Self { facts, tokens }
    }
}

/// As [`check`](Identity::check) judges.
impl PartialEq for Identity {
    fn eq(&self, other: &Self) -> bool {
        self.check(other).is_ok()
    }
}

impl Eq for Identity {}

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
