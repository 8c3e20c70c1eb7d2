//! Separates the definitions from the main program.

use std::collections::HashMap;

use crate::{
    Span,
    lex::{Token, TokenKind},
    report::Findings,
    swizzle::Swizzle,
    text::{quoted, shortened},
    words,
};

#[derive(Default)]
pub(crate) struct Tokens {
    pub(crate) main: Vec<Token>,
    pub(crate) definitions: Vec<Definition>,
    /// By lower-case name.
    pub(crate) index: HashMap<String, usize>,
}

pub(crate) struct Definition {
    pub(crate) name: String,
    /// Of its name.
    pub(crate) span: Span,
    pub(crate) body: Vec<Token>,
}

pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
}

fn is(token: &Token, punctuation: &str) -> bool {
    matches!(&token.kind, TokenKind::Word(word) if word == punctuation)
}

pub(crate) fn parse(tokens: Vec<Token>, findings: &mut Findings) -> Tokens {
    let mut outline = Tokens::default();
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        if is(&token, ";") {
            findings.error(token.span, || "stray `;`: no definition is open here".into());
        } else if is(&token, ":") {
            let mut inside = std::iter::from_fn(|| tokens.next_if(|next| !is(next, ";") && !is(next, ":")));
            let (name, body) = (inside.next(), inside.collect());
            let closed = tokens.next_if(|next| is(next, ";")).is_some();
            let Some(name) = name else {
                findings.error(token.span, || "`:` must be followed by the definition's name".into());
                continue;
            };
            if !closed {
                let name = findings.spelling(name.span);
                findings.error(token.span, || format!("definition {} is missing its `;`", quoted(name)));
            }
            outline.define(name, body, findings);
        } else {
            outline.main.push(token);
        }
    }
    outline
}

impl Tokens {
    fn define(&mut self, token: Token, body: Vec<Token>, findings: &mut Findings) {
        let span = token.span;
        let name = match token.kind {
            TokenKind::Word(name) => name,
            TokenKind::Literal(_) => findings.spelling(span).to_owned(),
        };
        let key = name.to_lowercase();
        let shadows = || format!("Definition '{}' shadows a built-in StackSL word", shortened(&name));
        if words::find(&key).is_some() {
            findings.error(span, shadows);
        } else if Swizzle::parse(&key).is_some() {
            findings
                .error(span, || format!("{}: one to four letters of `xyzwrgba` are a swizzle", shadows()));
        } else if !is_name(&name) {
            let rule = "a name starts with a letter or `_`, then letters, digits, `_` or `-`";
            findings.error(span, || format!("{} cannot name a definition: {rule}", quoted(&name)));
        } else if let Some(&first) = self.index.get(&key) {
            let first = self.definitions[first].span;
            findings
                .error(span, || format!("duplicate definition {}: the first is at {first}", quoted(&name)));
        } else {
            self.index.insert(key, self.definitions.len());
        }
        // Kept even when refused, so that the faults in its body are reported too.
        self.definitions.push(Definition { name, span, body });
    }
}
