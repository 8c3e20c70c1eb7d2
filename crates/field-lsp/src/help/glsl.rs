//! The names that a shader's properties bring.

use std::ops::Range;

use field_scene::{Loader, Property};
use lsp_types::CompletionItemKind;

use super::Entry;
use super::helpers::{self, Helper};
use crate::documents::Document;
use crate::position::word_around;

/// Those that can stand at this byte, and the bytes of the word that is there.
pub(super) fn entries_at(document: &Document, offset: usize, loader: &Loader) -> (Vec<Entry>, Range<usize>) {
    let word = word_around(&document.text, offset, |c| c.is_ascii_alphanumeric() || c == '_');
    let before = &document.text[..word.start];
    let entries = if !document.is_glsl() {
        Vec::new()
    } else if opens_a_property(before) {
        loader.properties_for(&document.path).iter().map(property_entry).collect()
    } else if before.ends_with(['"', '.']) {
        Vec::new()
    } else {
        loader.properties_for(&document.path).iter().flat_map(helper_entries).collect()
    };
    (entries, word)
}

fn opens_a_property(before: &str) -> bool {
    let tag = before.strip_suffix('"').and_then(|rest| rest.trim_end().strip_suffix("property"));
    tag.is_some_and(|rest| rest.trim_end().ends_with("{%"))
}

fn tag(property: &Property) -> String {
    format!("{{% property \"{}\" %}}", property.name)
}

fn property_entry(property: &Property) -> Entry {
    let (summary, helpers) = helpers::of(property.kind);
    let names = Vec::from_iter(helpers.iter().map(|helper| format!("`{}`", helper.name(&property.name))));
    let description = format!("{summary}\n\nIt gives {}.", names.join(", "));
    Entry { name: property.name.clone(), kind: CompletionItemKind::MODULE, usage: tag(property), description }
}

fn helper_entries(property: &Property) -> impl Iterator<Item = Entry> {
    helpers::of(property.kind).1.iter().map(|helper| helper_entry(helper, property))
}

fn helper_entry(helper: &Helper, property: &Property) -> Entry {
    let usage = helper.declarations(&property.name);
    Entry {
        name: helper.name(&property.name),
        kind: if usage.contains('(') { CompletionItemKind::FUNCTION } else { CompletionItemKind::CONSTANT },
        usage,
        description: format!("{}\n\nIt comes with `{}`.", helper.summary, tag(property)),
    }
}
