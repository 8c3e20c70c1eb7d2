//! The built-in words as an editor explains them.

use std::ops::Range;

use super::{Action, Word, table::GROUPS};
use crate::lex::{TokenKind, lex};
use crate::report::Findings;

/// One built-in word, under one of its names.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WordHelp {
    /// The name or the alias.
    pub name: &'static str,
    /// The operands that the bare word takes, deepest first, and then the name, as in `a b min`.
    pub usage: String,
    /// What it gives, its defaults and its other names, in Markdown.
    pub description: String,
}

impl WordHelp {
    /// Every name of every word, in the order of the reference.
    pub fn all() -> impl Iterator<Item = Self> {
        GROUPS.iter().flat_map(|group| {
            let names = group.words.iter().flat_map(|word| word.names().map(move |name| (word, name)));
            names.map(|(word, name)| Self::new(word, name, group.preface))
        })
    }

    /// The built-in word that touches this byte of a program, and its bytes. A comment has no words.
    pub fn at(program: &str, offset: usize) -> Option<(Self, Range<usize>)> {
        let mut tokens = lex(program, &mut Findings::new(program)).into_iter();
        let token = tokens.find(|it| it.span.range().start <= offset && offset <= it.span.range().end)?;
        let TokenKind::Word(typed) = token.kind else { return None };
        let typed = typed.to_lowercase();
        let counted = typed.rsplit_once('.').filter(|(_, count)| count.parse::<usize>().is_ok());
        let name = counted.map_or(&*typed, |(stem, _)| stem);
        Some((Self::all().find(|help| help.name == name)?, token.span.range()))
    }

    fn new(word: &'static Word, name: &'static str, preface: &str) -> Self {
        let operands: Vec<_> = word.operands().collect();
        let (required, optional) = operands.split_at(word.least_operands());
        let mut paragraphs = vec![match word.action {
            Action::Shuffle([]) => "Leaves nothing".to_owned(),
            Action::Shuffle(order) => {
                format!("Leaves `{}`", Vec::from_iter(order.iter().map(|&place| operands[place])).join(" "))
            }
            _ => word.summary.to_owned(),
        }];
        if !optional.is_empty() {
            let defaults =
                optional.iter().zip(word.defaults).map(|(name, value)| format!("{name} = {value}"));
            let (defaults, all) = (Vec::from_iter(defaults).join(", "), operands.join(" "));
            paragraphs
                .push(format!("By default {defaults}. In full it is `{all} {name}.{}`.", operands.len()));
        }
        paragraphs.extend(word.names().filter(|&other| other != name).map(|it| format!("Also `{it}`.")));
        paragraphs.extend((!preface.is_empty()).then(|| preface.to_owned()));
        Self { name, usage: [required, &[name]].concat().join(" "), description: paragraphs.join("\n\n") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_found_as_the_checker_reads_it() {
        let program = "SIN ( cos ) 3 fbm3.2 # abs";
        let found = |text| WordHelp::at(program, program.find(text).unwrap()).map(|(it, at)| (it.name, at));
        assert_eq!(found("IN"), Some(("sin", 0..3)));
        assert_eq!(found(".2"), Some(("fbm3", 14..20)));
        assert_eq!([found("cos"), found("3"), found("abs")], [None, None, None]);
    }

    #[test]
    fn a_shuffle_shows_what_it_leaves() {
        let (rot, _) = WordHelp::at("rot", 0).unwrap();
        assert_eq!((&*rot.usage, &*rot.description), ("a b c rot", "Leaves `b c a`"));
    }
}
