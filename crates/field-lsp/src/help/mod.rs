//! Hover and completion for StackSL's words and for the properties' GLSL.

mod glsl;
mod helpers;

use std::ops::Range;

use field_scene::Loader;
use lsp_types::{CompletionItem, CompletionItemKind, CompletionTextEdit, Documentation, TextEdit};
use stacksl::WordHelp;

use crate::documents::Document;
use crate::markdown;
use crate::position::{Lines, word_around};

/// A name that can be typed.
struct Entry {
    name: String,
    kind: CompletionItemKind,
    /// How it is used, as code.
    usage: String,
    /// Markdown.
    description: String,
}

impl From<WordHelp> for Entry {
    fn from(WordHelp { name, usage, description, .. }: WordHelp) -> Self {
        Self { name: name.into(), kind: CompletionItemKind::FUNCTION, usage, description }
    }
}

/// Markdown about the name that touches this byte, and that name's bytes.
pub(crate) fn explain(document: &Document, offset: usize, loader: &Loader) -> Option<(String, Range<usize>)> {
    let (language, (entry, bytes)) = if document.is_stack() {
        ("text", WordHelp::at(&document.text, offset).map(|(word, bytes)| (Entry::from(word), bytes))?)
    } else {
        let (entries, bytes) = glsl::entries_at(document, offset, loader);
        ("glsl", (entries.into_iter().find(|it| it.name == document.text[bytes.clone()])?, bytes))
    };
    Some((format!("{}\n\n{}", markdown::code_block(language, &entry.usage), entry.description), bytes))
}

/// All that can stand at this byte. The editor narrows it down to what has been typed.
pub(crate) fn complete(document: &Document, offset: usize, loader: &Loader) -> Vec<CompletionItem> {
    let (entries, bytes) = if document.is_stack() {
        let is_in_word = |c: char| !c.is_whitespace() && !"()[]".contains(c);
        (WordHelp::all().map(Entry::from).collect(), word_around(&document.text, offset, is_in_word))
    } else {
        glsl::entries_at(document, offset, loader)
    };
    // An editor's own idea of a word would leave out the `>` of `>x`.
    let range = Lines::new(&document.text).range(bytes.start..offset);
    let item = |Entry { name, kind, usage, description }| CompletionItem {
        text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(range, name.clone()))),
        label: name,
        kind: Some(kind),
        detail: usage.lines().next().map(str::to_owned),
        documentation: Some(Documentation::MarkupContent(markdown::content(description))),
        ..CompletionItem::default()
    };
    entries.into_iter().map(item).collect()
}
