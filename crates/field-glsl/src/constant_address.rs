//! Keeps glslang from folding a reference to a constant address, as in `Floats(uvec2(64, 0)).a`, which crashes it.
//!
//! The address becomes `(0, uvec2(64, 0))`. That has the same value, but the comma operator never gives a constant.

use std::collections::HashSet;

use crate::line::{is_identifier, tokens};

/// Preprocessed text with such addresses wrapped, or `None` if it has none.
pub(crate) fn hide(text: &str) -> Option<String> {
    let code = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let words: Vec<_> = code.flat_map(tokens).collect();
    let offset = |index: usize| words[index].as_ptr().addr() - text.as_ptr().addr();
    let (mut blocks, mut constants) = (HashSet::new(), HashSet::new());
    let (mut insertions, mut at) = (Vec::new(), 0);
    while let [word, next, ..] = words[at..] {
        match (word, next) {
            ("buffer", name) => _ = blocks.insert(name),
            // A `const` must stay one. After a `layout` it is a specialization constant, which is never folded.
            ("const", _) => {
                let declaration = &words[at..at + length_within_brackets(&words[at..])];
                if !words[..at].ends_with(&[")"]) && is_constant(declaration, &constants) {
                    constants
                        .extend(declaration.windows(2).filter(|pair| pair[1] == "=").map(|pair| pair[0]));
                }
                at += declaration.len() - 1;
            }
            (name, "(") if blocks.contains(name) => {
                let (first, end) = (at + 2, at + 2 + length_within_brackets(&words[at + 2..]));
                if end > first && words.get(end) == Some(&")") && is_constant(&words[first..end], &constants)
                {
                    insertions.extend([(offset(first), "(0, "), (offset(end), ")")]);
                }
            }
            _ => {}
        }
        at += 1;
    }
    insertions.sort_unstable();
    let (mut rewritten, mut copied) = (String::new(), 0);
    for (place, inserted) in insertions {
        rewritten.extend([&text[copied..place], inserted]);
        copied = place;
    }
    (copied > 0).then(|| rewritten + &text[copied..])
}

/// How many words come before the semicolon or the closing bracket that ends what they are in.
fn length_within_brackets(words: &[&str]) -> usize {
    let mut depth = 0;
    let is_end = |&word: &&str| {
        depth += i32::from(word == "(") - i32::from(word == ")");
        depth < 0 || word == ";"
    };
    words.iter().position(is_end).unwrap_or(words.len())
}

/// Whether the words read no variable. Any other name is a function's, a type's, a member's or one being declared.
fn is_constant(words: &[&str], constants: &HashSet<&str>) -> bool {
    words.iter().enumerate().all(|(index, &word)| {
        let is_declared_or_called = |&next: &&str| matches!(next, "(" | "=") || is_identifier(next);
        !is_identifier(word)
            || constants.contains(word)
            || words[..index].ends_with(&["."])
            || words.get(index + 1).is_some_and(is_declared_or_called)
    })
}
