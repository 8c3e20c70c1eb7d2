//! Keeps the initialisers of loose uniforms, which glslang would drop when it gathers them into a block.
//!
//! `uniform float g = 9.8;` becomes a plain uniform and a variable of the same value, from which reflection takes the
//! default. This works on preprocessed text, so macros and conditions have had their say.

use std::ops::Range;

use field_spirv::DEFAULT_PREFIX;

use crate::line::{is_identifier, tokens};

/// A token outside every bracket, or a whole pair of brackets by its first character.
struct Part<'a> {
    text: &'a str,
    bytes: Range<usize>,
}

/// The text with its lines where they were, or `None` if no uniform has an initialiser.
pub(crate) fn keep_initialisers(text: &str) -> Option<String> {
    let (parts, mut rewritten, mut copied) = (outermost_parts(text), String::new(), 0);
    for statement in parts.split_inclusive(|part| part.text == ";") {
        // A function ends without a semicolon, so the statement may start with some.
        let is_body = |pair: &[Part<'_>]| pair[0].text == "(" && pair[1].text == "{";
        let statement = &statement[statement.windows(2).rposition(is_body).map_or(0, |at| at + 2)..];
        if let Some(declarations) = split_declaration(text, statement) {
            let old = statement[0].bytes.start..statement[statement.len() - 1].bytes.end;
            rewritten += &text[copied..old.start];
            rewritten += &declarations.replace('\n', " ");
            rewritten.extend(text[old.clone()].matches('\n'));
            copied = old.end;
        }
    }
    (copied > 0).then(|| rewritten + &text[copied..])
}

fn outermost_parts(text: &str) -> Vec<Part<'_>> {
    let (mut parts, mut depth) = (Vec::<Part<'_>>::new(), 0_u32);
    for token in text.lines().filter(|line| !line.trim_start().starts_with('#')).flat_map(tokens) {
        let start = token.as_ptr().addr() - text.as_ptr().addr();
        match parts.last_mut() {
            Some(brackets) if depth > 0 => brackets.bytes.end = start + token.len(),
            _ => parts.push(Part { text: token, bytes: start..start + token.len() }),
        }
        match token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    parts
}

/// `None` unless the statement declares loose uniforms, one of them with an initialiser.
fn split_declaration(text: &str, statement: &[Part<'_>]) -> Option<String> {
    let source = |parts: &[Part<'_>]| match (parts.first(), parts.last()) {
        (Some(first), Some(last)) => &text[first.bytes.start..last.bytes.end],
        _ => "",
    };
    let (_, statement) = statement.split_last().filter(|(end, _)| end.text == ";")?;
    let mut rest = &statement[statement.iter().position(|part| part.text == "uniform")? + 1..];
    rest.iter().find(|part| matches!(part.text, "=" | "{")).filter(|part| part.text == "=")?;
    if rest[0].text == "layout" {
        rest = rest.get(2..)?;
    }
    let first_end = rest.iter().position(|part| matches!(part.text, "=" | ","))?;
    let (ty, declarators) =
        rest.split_at(rest[..first_end].iter().rposition(|part| is_identifier(part.text))?);

    let mut declarations = String::new();
    for declarator in declarators.split(|part| part.text == ",") {
        let Some(equals) = declarator.iter().position(|part| part.text == "=") else {
            declarations += &format!("uniform {} {}; ", source(ty), source(declarator));
            continue;
        };
        let (name, lengths) = declarator[..equals].split_first()?;
        let (name, value) = (name.text, source(&declarator[equals + 1..]));
        // Empty brackets take their length from the value.
        let sized = |parts| {
            source(parts).replace("[ ]", "[]").replace("[]", &format!("[fieldInitial_{name}.length()]"))
        };
        let (sized_type, sized_lengths) = (sized(ty), sized(lengths));
        declarations += &format!("const {} fieldInitial_{name}{} = {value}; ", source(ty), source(lengths));
        declarations += &format!("uniform {sized_type} {name}{sized_lengths}; ");
        declarations +=
            &format!("{sized_type} {DEFAULT_PREFIX}{name}{sized_lengths} = fieldInitial_{name}; ");
    }
    Some(declarations)
}
