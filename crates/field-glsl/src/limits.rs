//! Limits, far above real shaders, that keep glslang from running out of time, memory or stack.

use std::collections::HashMap;

use crate::Diagnostic;
use crate::directive::directive;
use crate::line::{Line, LineKind, is_identifier, tokens};

pub(crate) const MAX_BYTES: usize = 4 << 20;
/// A file that is included once can still be read under many spellings of its path.
pub(crate) const MAX_READ_BYTES: usize = 8 * MAX_BYTES;
pub(crate) const MAX_DEPTH: usize = 64;
pub(crate) const MAX_INCLUDES: usize = 10_000;
pub(crate) const MAX_SLOTS: usize = 32;
/// glslang walks an expression by recursion.
const MAX_OPERATORS: usize = 20_000;
const MAX_TOKENS: u64 = 8_000_000;
/// glslang and drivers visit a nested struct once for each path to it.
const MAX_MEMBERS: u64 = 65_536;

struct Macro<'a> {
    body: Vec<&'a str>,
    /// How often the most used parameter appears in the body.
    copies: u64,
}

/// Estimates how many tokens text has once its macros are expanded.
#[derive(Default)]
struct Macros<'a> {
    defined: HashMap<&'a str, Macro<'a>>,
    sizes: HashMap<&'a str, u64>,
    /// Tokens visited, which bounds the estimate's own cost.
    work: u64,
}

impl<'a> Macros<'a> {
    fn define(&mut self, text: &'a str) {
        let mut body = tokens(text);
        let Some(name) = body.next() else { return };
        let mut uses = HashMap::new();
        if text[name.len()..].starts_with('(') {
            let parameters = body.by_ref().take_while(|&token| token != ")");
            uses.extend(parameters.filter(|token| is_identifier(token)).map(|token| (token, 0)));
        }
        let body: Vec<_> = body.collect();
        for token in &body {
            uses.entry(token).and_modify(|count| *count += 1);
        }
        self.defined.insert(name, Macro { body, copies: uses.into_values().max().unwrap_or(1).max(1) });
        self.sizes = HashMap::new();
    }

    fn size(&mut self, text: &[&'a str], depth: usize) -> u64 {
        if depth > 256 || self.work > MAX_TOKENS {
            return u64::MAX;
        }
        self.work += text.len() as u64;
        let (mut total, mut copies, mut next_copies) = (0_u64, 1_u64, 1);
        let mut outer = Vec::new();
        for &token in text {
            if token == "(" {
                outer.push(copies);
                copies = copies.saturating_mul(next_copies);
            } else if token == ")" {
                copies = outer.pop().unwrap_or(1);
            }
            next_copies = self.defined.get(token).map_or(1, |found| found.copies);
            total = total.saturating_add(self.token_size(token, depth).saturating_mul(copies));
        }
        total
    }

    fn token_size(&mut self, token: &'a str, depth: usize) -> u64 {
        let Some(found) = self.defined.get(token) else { return 1 };
        if let Some(&size) = self.sizes.get(token) {
            return size;
        }
        let body = found.body.clone();
        // A macro is not expanded inside itself.
        self.sizes.insert(token, 1);
        let size = self.size(&body, depth + 1).max(1);
        self.sizes.insert(token, size);
        size
    }
}

pub(crate) fn check_size(lines: &[Line]) -> Result<(), Diagnostic> {
    let mut macros = Macros::default();
    let (mut total, mut operators) = (0_u64, 0);
    for line in lines {
        let text = match (&line.kind, directive(&line.text)) {
            (LineKind::Code, _) => &*line.text,
            (_, Some(("if" | "elif", condition))) => condition,
            (_, Some(("define", definition))) => {
                macros.define(definition);
                continue;
            }
            _ => continue,
        };
        if count_operators(text, &mut operators) > MAX_OPERATORS {
            return Err(line.origin.error(too_many_operators(MAX_OPERATORS)));
        }
        total = total.saturating_add(macros.size(&tokens(text).collect::<Vec<_>>(), 0));
        if total > MAX_TOKENS {
            return Err(line
                .origin
                .error(format!("macros expand past the limit of {MAX_TOKENS} tokens here")));
        }
    }
    check_structs(lines)
}

/// The most operators that an expression reaches within this text. `so_far` carries the count from line to line.
pub(crate) fn count_operators(text: &str, so_far: &mut usize) -> usize {
    let count = |byte| {
        match byte {
            b';' | b',' => *so_far = 0,
            _ => *so_far += usize::from(b"+-*/%&|^<>=!~?([.".contains(&byte)),
        }
        *so_far
    };
    text.bytes().map(count).max().unwrap_or(0)
}

pub(crate) fn too_many_operators(limit: usize) -> String {
    format!("this expression has more operators than the limit of {limit}")
}

/// Counts each struct's members, with those of the structs in it.
fn check_structs(lines: &[Line]) -> Result<(), Diagnostic> {
    let code = lines.iter().filter(|line| line.kind == LineKind::Code);
    let mut code = code.flat_map(|line| tokens(&line.text).map(move |token| (token, line)));
    let mut sizes = HashMap::new();
    while let Some((_, line)) = code.find(|(token, _)| *token == "struct") {
        let Some((name, _)) = code.next() else { break };
        let (mut members, mut each) = (0_u64, 1);
        for (token, _) in code.by_ref().take_while(|(token, _)| *token != "}") {
            match token {
                "," => members += each,
                ";" => members += std::mem::replace(&mut each, 1),
                _ => each = sizes.get(token).copied().unwrap_or(each),
            }
        }
        if members > MAX_MEMBERS {
            let message =
                format!("with its nested structs, `{name}` has more members than the limit of {MAX_MEMBERS}");
            return Err(line.origin.error(message));
        }
        sizes.insert(name, members.max(1));
    }
    Ok(())
}
