//! Decides what each word means. There are no branches, so marks are settled here too.

use std::collections::HashMap;

use field_diagnostic::did_you_mean;

use crate::{
    Externals, Span,
    externals::External,
    lex::{Literal, Token, TokenKind},
    parse::{Tokens, is_name},
    report::Findings,
    swizzle::Swizzle,
    text,
    text::quoted,
    words::{self, Word},
};

#[derive(Clone, Copy)]
pub(crate) enum Op {
    Literal(usize),
    External(usize, Option<Swizzle>),
    Swizzle(Swizzle),
    /// A built-in word, and how many operands it takes from the stack.
    Word(&'static Word, usize),
    Call(usize),
    Move(usize),
    Copy(usize),
    Push(usize),
}

pub(crate) struct Body {
    pub(crate) name: String,
    pub(crate) span: Span,
    pub(crate) ops: Vec<(Op, Span)>,
    pub(crate) marks: usize,
}

pub(crate) struct Code {
    pub(crate) main: Body,
    pub(crate) definitions: Vec<Body>,
    pub(crate) literals: Vec<Literal>,
    pub(crate) externals: Vec<External>,
}

pub(crate) fn resolve(outline: &Tokens, block: &Externals, findings: &mut Findings) -> Code {
    let mut resolver = Resolver {
        outline,
        block,
        findings,
        literals: Vec::new(),
        externals: Vec::new(),
        external_index: HashMap::new(),
        marks: Vec::new(),
        mark_index: HashMap::new(),
    };
    let main = resolver.body("", text::START, &outline.main);
    let definitions =
        outline.definitions.iter().map(|it| resolver.body(&it.name, it.span, &it.body)).collect();
    Code { main, definitions, literals: resolver.literals, externals: resolver.externals }
}

struct Mark {
    name: String,
    span: Span,
    read: bool,
}

struct Resolver<'a, 't> {
    outline: &'a Tokens,
    block: &'a Externals,
    findings: &'a mut Findings<'t>,
    literals: Vec<Literal>,
    externals: Vec<External>,
    external_index: HashMap<String, usize>,
    /// Those set so far in the body being resolved.
    marks: Vec<Mark>,
    mark_index: HashMap<String, usize>,
}

impl Resolver<'_, '_> {
    fn body(&mut self, name: &str, span: Span, tokens: &[Token]) -> Body {
        let ops = tokens.iter().filter_map(|token| Some((self.op(token)?, token.span))).collect();
        let marks = std::mem::take(&mut self.marks);
        self.mark_index = HashMap::new();
        // After an error, the reader of a mark may be the very word that was not understood.
        if !self.findings.has_errors() {
            for mark in marks.iter().filter(|mark| !mark.read) {
                self.findings
                    .warn(mark.span, || format!("mark {} is set and never read", quoted(&mark.name)));
            }
        }
        Body { name: name.to_owned(), span, ops, marks: marks.len() }
    }

    fn op(&mut self, token: &Token) -> Option<Op> {
        match &token.kind {
            TokenKind::Literal(literal) => {
                self.literals.push(literal.clone());
                Some(Op::Literal(self.literals.len() - 1))
            }
            TokenKind::Word(word) => match word.strip_prefix('?') {
                Some(path) => self.external(path, token.span),
                None => self.word(word, token.span),
            },
        }
    }

    fn external(&mut self, path: &str, span: Span) -> Option<Op> {
        let Some((external, swizzle)) = self.block.find(path) else {
            self.findings.error(span, || self.block.refusal(path));
            return None;
        };
        let index = *self.external_index.entry(external.path.clone()).or_insert_with(|| {
            self.externals.push(external);
            self.externals.len() - 1
        });
        Some(Op::External(index, swizzle))
    }

    fn word(&mut self, typed: &str, span: Span) -> Option<Op> {
        let name = typed.to_lowercase();
        if let Some((op, meaning)) = self.global(&name) {
            if self.mark_index.contains_key(&name) {
                let (typed, push) = (quoted(typed), quoted(&format!("<{typed}")));
                self.findings.warn(span, || format!("{typed} is {meaning}; write {push} to push the mark"));
            }
            return Some(op);
        }
        if let Some(op) = self.push_mark(&name) {
            return Some(op);
        }
        match name.split_at_checked(1) {
            Some((">", mark)) if is_name(mark) => return Some(Op::Move(self.set_mark(mark, span))),
            Some(("=", mark)) if is_name(mark) => return Some(Op::Copy(self.set_mark(mark, span))),
            Some(("<", mark)) if is_name(mark) => {
                return self.push_mark(mark).or_else(|| self.unset_mark(mark, span));
            }
            _ => {}
        }
        if let Some((stem, digits)) = name.rsplit_once('.')
            && let Some(word) = words::find(stem)
            && !digits.is_empty()
            && digits.bytes().all(|byte| byte.is_ascii_digit())
        {
            return self.counted(word, digits, span);
        }
        let (outline, marks) = (self.outline, &self.marks);
        self.findings
            .error(span, || format!("unknown word {}{}", quoted(typed), hint(&name, outline, marks)));
        None
    }

    /// The meanings that come before a mark's.
    fn global(&self, name: &str) -> Option<(Op, &'static str)> {
        if let Some(word) = words::find(name) {
            return Some((Op::Word(word, word.least_operands()), "a built-in word"));
        }
        if let Some(swizzle) = Swizzle::parse(name.strip_prefix('.').unwrap_or(name)) {
            return Some((Op::Swizzle(swizzle), "a swizzle"));
        }
        self.outline.index.get(name).map(|&definition| (Op::Call(definition), "a definition"))
    }

    fn counted(&mut self, word: &'static Word, digits: &str, span: Span) -> Option<Op> {
        let (least, most) = (word.least_operands(), word.operands().count());
        let count = digits.parse().ok().filter(|count| (least..=most).contains(count));
        if count.is_none() {
            let allowed = match (least, most) {
                (1, 1) => "1 operand".to_owned(),
                _ if least == most => format!("{most} operands"),
                _ => format!("{least} to {most} operands"),
            };
            self.findings
                .error(span, || format!("`{}` takes {allowed}, not {}", word.name(), quoted(digits)));
        }
        Some(Op::Word(word, count?))
    }

    fn set_mark(&mut self, name: &str, span: Span) -> usize {
        *self.mark_index.entry(name.to_owned()).or_insert_with(|| {
            self.marks.push(Mark { name: name.to_owned(), span, read: false });
            self.marks.len() - 1
        })
    }

    fn push_mark(&mut self, name: &str) -> Option<Op> {
        let index = *self.mark_index.get(name)?;
        self.marks[index].read = true;
        Some(Op::Push(index))
    }

    fn unset_mark(&mut self, name: &str, span: Span) -> Option<Op> {
        self.findings.error(span, || {
            let advice = match did_you_mean(name, self.marks.iter().map(|mark| &mark.name)) {
                _ if matches!(name, "x" | "y" | "z" | "w") => format!("; `>{name}` sets a lane, not a mark"),
                near if near.is_empty() => "; marks are local to a call".to_owned(),
                near => near,
            };
            format!("mark {} is not set here{advice}", quoted(name))
        });
        None
    }
}

/// What the author of an unknown word may have meant.
fn hint(name: &str, outline: &Tokens, marks: &[Mark]) -> String {
    if name.starts_with(':') || name.ends_with(';') {
        return "; `:` and `;` need a space on each side".to_owned();
    }
    if name.contains(')') {
        return "; no comment is open here".to_owned();
    }
    let (stem, suffix) = match name.rsplit_once('.') {
        Some((stem, digits)) if digits.parse::<u8>().is_ok() => (stem, true),
        _ => (name, false),
    };
    if suffix && outline.index.contains_key(stem) {
        return "; only a built-in word takes a count of operands".to_owned();
    }
    let own = marks.iter().map(|mark| mark.name.as_str()).take(200);
    let defined = outline.definitions.iter().map(|definition| definition.name.as_str()).take(200);
    did_you_mean(stem, own.chain(defined).chain(words::all().flat_map(|word| word.names())))
}
