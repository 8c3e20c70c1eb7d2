//! Markdown for hovers.

use lsp_types::{MarkupContent, MarkupKind};

pub(crate) fn content(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

/// Shows any text as it is, since nothing in it can close the fence.
pub(crate) fn code_block(language: &str, text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fence_is_longer_than_any_in_its_text() {
        assert_eq!(code_block("glsl", "a"), "```glsl\na\n```");
        assert_eq!(code_block("", "````\n[x](y)"), "`````\n````\n[x](y)\n`````");
    }
}
