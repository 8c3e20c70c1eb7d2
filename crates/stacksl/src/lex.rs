//! Text to words and numbers, with their places.

use field_diagnostic::is_invisible;

use crate::{
    Span,
    cpu::{Vec4, widen},
    report::Findings,
    text::{START, is_line_end, plain, quoted},
};

#[derive(Debug)]
pub(crate) struct Token {
    pub(crate) kind: TokenKind,
    pub(crate) span: Span,
}

#[derive(Debug)]
pub(crate) enum TokenKind {
    Word(String),
    Literal(Literal),
}

/// A number, or a vector of one to four.
#[derive(Clone, Debug)]
pub(crate) struct Literal {
    pub(crate) parts: Vec<(f32, Span)>,
    pub(crate) value: Vec4,
}

impl Literal {
    fn new(parts: Vec<(f32, Span)>) -> Self {
        let numbers: Vec<f32> = parts.iter().map(|part| part.0).collect();
        Self { parts, value: widen(&numbers) }
    }
}

pub(crate) fn lex(text: &str, findings: &mut Findings) -> Vec<Token> {
    let mut lexer = Lexer { text, at: START, findings };
    let mut tokens = Vec::new();
    while let Some(first) = lexer.skip_blanks() {
        tokens.extend(if first == '[' { lexer.vector() } else { Some(lexer.word_or_number()) });
    }
    tokens
}

/// Rust's grammar for floats, less `inf` and `nan`, which are names here.
fn number(word: &str) -> Option<f32> {
    word.chars().all(|c| c.is_ascii_digit() || "+-.eE".contains(c)).then(|| word.parse().ok())?
}

struct Lexer<'a, 't> {
    text: &'a str,
    /// Empty, at the next character.
    at: Span,
    findings: &'a mut Findings<'t>,
}

impl Lexer<'_, '_> {
    fn rest(&self) -> &str {
        &self.text[self.at.range().start..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn advance(&mut self) -> Option<char> {
        let c = self.peek()?;
        let next = self.at.range().start + c.len_utf8();
        let (line, column) = if is_line_end(c) && !self.rest().starts_with("\r\n") {
            (self.at.line() + 1, 1)
        } else {
            (self.at.line(), self.at.column() + usize::from(!is_invisible(c)))
        };
        self.at = Span::new(next..next, line, Some(column));
        Some(c)
    }

    fn since(&self, start: Span) -> Span {
        start.with_range(start.range().start..self.at.range().start)
    }

    fn at_line_comment(&self) -> bool {
        self.rest().starts_with('#') || self.rest().starts_with("//")
    }

    /// Passes white space and comments, and gives the character after them.
    fn skip_blanks(&mut self) -> Option<char> {
        loop {
            let c = self.peek()?;
            if self.at_line_comment() {
                while self.advance().is_some_and(|c| !is_line_end(c)) {}
            } else if c == '(' {
                self.skip_bracketed_comment();
            } else if c.is_whitespace() || is_invisible(c) {
                self.advance();
            } else {
                return Some(c);
            }
        }
    }

    /// Brackets nest, so that a comment can hold `f(x)`.
    fn skip_bracketed_comment(&mut self) {
        let opening = self.at.with_range(self.at.range().start..self.at.range().start + 1);
        let mut depth = 0_usize;
        while let Some(c) = self.advance() {
            depth = depth + usize::from(c == '(') - usize::from(c == ')');
            if depth == 0 {
                return;
            }
        }
        self.findings.error(opening, || "this comment has no closing `)`".into());
    }

    fn word(&mut self, ends: &[char]) -> (String, Span) {
        let start = self.at;
        let mut word = String::new();
        while let Some(c) = self.peek() {
            if c.is_whitespace() || c == '(' || ends.contains(&c) || self.at_line_comment() {
                break;
            }
            word.extend((!is_invisible(c)).then(|| plain(c)));
            self.advance();
        }
        (word, self.since(start))
    }

    /// Reports a number that a float cannot hold.
    fn checked(&mut self, value: f32, word: &str, span: Span) -> (f32, Span) {
        let mut digits = word.chars().take_while(|c| !matches!(c, 'e' | 'E'));
        if value.is_infinite() {
            self.findings.error(span, || format!("{} is too large for a 32-bit float", quoted(word)));
        } else if value == 0.0 && digits.any(|c| matches!(c, '1'..='9')) {
            self.findings
                .error(span, || format!("{} is too small for a 32-bit float, and would be 0", quoted(word)));
        } else if value.is_subnormal() {
            let risk = "a 32-bit float loses digits there, and a device may take it for 0";
            self.findings.warn(span, || format!("{} is nearer to 0 than 1.2e-38: {risk}", quoted(word)));
        }
        (value, span)
    }

    fn word_or_number(&mut self) -> Token {
        let (word, span) = self.word(&[]);
        let kind = match number(&word) {
            Some(value) => TokenKind::Literal(Literal::new(vec![self.checked(value, &word, span)])),
            None => TokenKind::Word(word),
        };
        Token { kind, span }
    }

    fn vector(&mut self) -> Option<Token> {
        let start = self.at;
        self.advance();
        let opening = self.since(start);
        let mut parts = Vec::new();
        // The first fault only: after a missing `]`, every later word would be one.
        let mut fault = None;
        let mut after_number = false;
        loop {
            match self.skip_blanks() {
                None | Some('[') => {
                    self.findings.error(opening, || "this vector has no closing `]`".into());
                    return None;
                }
                Some(c @ (',' | ']')) => {
                    let at = self.at;
                    self.advance();
                    if !std::mem::take(&mut after_number) {
                        fault.get_or_insert((
                            self.since(at),
                            format!("a number is missing before this `{c}`"),
                        ));
                    }
                    if c == ']' {
                        break;
                    }
                }
                Some(_) => {
                    let (word, span) = self.word(&[',', ']', '[']);
                    after_number = true;
                    if let Some(value) = number(&word) {
                        parts.push(self.checked(value, &word, span));
                    } else if fault.is_none() {
                        let advice = "build a vector of computed values with `vec2`, `vec3` or `vec4`";
                        fault = Some((span, format!("{} is not a number; {advice}", quoted(&word))));
                    }
                }
            }
        }
        let span = self.since(start);
        if parts.len() > 4 {
            fault.get_or_insert((span, format!("a vector has one to four parts, not {}", parts.len())));
        }
        if let Some((span, message)) = fault {
            self.findings.error(span, || message);
            return None;
        }
        Some(Token { kind: TokenKind::Literal(Literal::new(parts)), span })
    }
}
