//! The texts that a program's lines refer to.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use field_diagnostic::Span;

/// What is known of a program's files beyond their names. All of it is optional.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// The text of each file, include and slot, by the name that the program's lines give it.
    pub texts: BTreeMap<Arc<str>, Arc<str>>,
    /// For each text in StackSL, each word that runs, with the variable that holds the top of the stack after it.
    pub words: BTreeMap<Arc<str>, Vec<(Span, String)>>,
}

/// Where a value is shown, and under what name.
#[derive(Clone, Debug)]
pub(crate) struct Label {
    pub(crate) line: u32,
    pub(crate) name: String,
    /// Of a word of StackSL.
    pub(crate) column: Option<u32>,
    /// How many words run before it.
    pub(crate) order: usize,
}

impl Sources {
    /// The lines that have only a closing brace, to which a compiler may give the end of a function.
    pub(crate) fn braces(&self) -> HashSet<(&str, u32)> {
        let lines = self
            .texts
            .iter()
            .flat_map(|(file, text)| (1..).zip(field_diagnostic::lines(text)).map(move |it| (&**file, it)));
        lines.filter(|(_, (_, text))| text.trim() == "}").map(|(file, (line, _))| (file, line)).collect()
    }

    /// A value of GLSL has one label. A variable made for StackSL has one for each word that leaves it on top.
    pub(crate) fn labels(&self, file: &str, line: u32, name: &str) -> Vec<Label> {
        let Some(words) = self.words.get(file) else {
            return vec![Label { line, name: name.to_owned(), column: None, order: 0 }];
        };
        let text = self.texts.get(file).map_or("", |text| text);
        let label = |(order, (span, _)): (usize, &(Span, String))| Label {
            order,
            line: span.line() as u32,
            name: field_diagnostic::printable_line(text.get(span.range()).unwrap_or(name)),
            column: Some(span.column() as u32),
        };
        words.iter().enumerate().filter(|(_, (_, variable))| variable == name).map(label).collect()
    }
}
