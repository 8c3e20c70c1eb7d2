//! Finds where a slot's function can go.

use crate::directive::directive;
use crate::line::{Line, LineKind, tokens};

/// The first index at which a function can be inserted that comes after line `slot` and after every
/// push block, uniform and image, outside any declaration and any `#if`.
pub(crate) fn after_uniforms(lines: &[Line], slot: usize) -> usize {
    let mentions_uniform =
        |line: &Line| tokens(&line.text).any(|word| matches!(word, "uniform" | "push_constant"));
    let earliest = lines.iter().rposition(mentions_uniform).map_or(slot, |last| last.max(slot));
    let (mut ifs, mut braces) = (0, 0);
    let (mut between_declarations, mut in_function) = (true, false);
    let mut previous = "";
    for (index, line) in lines.iter().enumerate() {
        match (&line.kind, directive(&line.text)) {
            (LineKind::Code, _) => {
                for token in tokens(&line.text) {
                    match token {
                        "{" if braces == 0 => (braces, in_function) = (1, previous == ")"),
                        "{" => braces += 1,
                        "}" => braces -= 1,
                        _ => {}
                    }
                    between_declarations = braces == 0 && (token == ";" || token == "}" && in_function);
                    previous = token;
                }
            }
            (_, Some(("if" | "ifdef" | "ifndef", _))) => ifs += 1,
            (_, Some(("endif", _))) => ifs -= 1,
            // A block that is spelt with this macro may be anywhere below.
            (_, Some(("define", _))) if mentions_uniform(line) => return lines.len(),
            _ => {}
        }
        if index >= earliest && ifs == 0 && between_declarations {
            return index + 1;
        }
    }
    lines.len()
}

/// The first brace without a partner. Text with conditions cannot be judged, and has none.
pub(crate) fn unmatched_brace(lines: &[Line]) -> Option<(&Line, &'static str)> {
    if lines.iter().any(|line| matches!(directive(&line.text), Some(("if" | "else" | "elif" | "define", _))))
    {
        return None;
    }
    let mut open = Vec::new();
    for line in lines.iter().filter(|line| line.kind == LineKind::Code) {
        for token in tokens(&line.text) {
            if token == "{" {
                open.push(line);
            } else if token == "}" && open.pop().is_none() {
                return Some((line, "this `}` closes nothing"));
            }
        }
    }
    open.pop().map(|line| (line, "this `{` is never closed"))
}
