//! The built-in words. `table` defines each once, for the checker, the evaluator, the lowering and the
//! reference.

mod help;
mod reference;
mod table;

use std::{
    collections::HashMap,
    hash::{Hash, Hasher},
    sync::LazyLock,
};

pub use help::WordHelp;
pub use reference::word_reference;

use crate::cpu::Vec4;

/// A word's operands, deepest first, and then zeros.
pub(crate) type Operands = [Vec4; 4];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Formula {
    /// A `vec4` expression, with `{name}` for each operand. `{octaves}` is an `int`.
    glsl: &'static str,
    eval: fn(Operands) -> Vec4,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Action {
    Input,
    Constant(f32),
    /// Puts back these of its operands, counted from the deepest.
    Shuffle(&'static [usize]),
    /// A formula whose one operand is `{input}`.
    OfInput(Formula),
    Compute(Formula),
}

#[derive(Debug)]
pub(crate) struct Word {
    /// Its name and any aliases, between spaces.
    names: &'static str,
    /// Their names, deepest first, between spaces.
    operands: &'static str,
    /// For the last operands, which only `word.N` takes from the stack.
    pub(crate) defaults: &'static [f32],
    pub(crate) action: Action,
    /// For each octave, if it has octaves.
    pub(crate) noise_samples: usize,
    summary: &'static str,
}

struct WordGroup {
    title: &'static str,
    preface: &'static str,
    words: &'static [Word],
}

pub(crate) fn all() -> impl Iterator<Item = &'static Word> {
    table::GROUPS.iter().flat_map(|group| group.words)
}

/// By lower-case name or alias.
pub(crate) fn find(name: &str) -> Option<&'static Word> {
    static BY_NAME: LazyLock<HashMap<&str, &Word>> =
        LazyLock::new(|| all().flat_map(|word| word.names().map(move |name| (name, word))).collect());
    BY_NAME.get(name).copied()
}

impl Word {
    pub(crate) fn name(&self) -> &str {
        self.names().next().unwrap_or_default()
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.names.split_ascii_whitespace()
    }

    pub(crate) fn operands(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.operands.split_ascii_whitespace()
    }

    /// How many the bare word takes.
    pub(crate) fn least_operands(&self) -> usize {
        self.operands().count() - self.defaults.len()
    }

    pub(crate) fn results(&self) -> usize {
        match self.action {
            Action::Shuffle(order) => order.len(),
            _ => 1,
        }
    }

    /// The GLSL of a word that makes a node, and the names that stand in it for the node's operands.
    pub(crate) fn glsl(&self) -> (&'static str, Vec<&'static str>) {
        match self.action {
            Action::OfInput(formula) => (formula.glsl, vec!["input"]),
            Action::Compute(formula) => (formula.glsl, self.operands().collect()),
            _ => unreachable!("`{}` makes no node", self.name()),
        }
    }

    /// The value of a word that makes a node.
    pub(crate) fn eval(&self, operands: Operands) -> Vec4 {
        match self.action {
            Action::OfInput(formula) | Action::Compute(formula) => (formula.eval)(operands),
            _ => unreachable!("`{}` makes no node", self.name()),
        }
    }
}

impl PartialEq for Word {
    fn eq(&self, other: &Self) -> bool {
        self.names == other.names
    }
}

impl Eq for Word {}

impl Hash for Word {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.names.hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::swizzle::Swizzle;

    #[test]
    fn every_name_has_one_meaning() {
        for word in all() {
            for name in word.names() {
                assert_eq!(find(name), Some(word), "{name}");
                assert_eq!(Swizzle::parse(name), None, "{name}");
            }
        }
    }
}
