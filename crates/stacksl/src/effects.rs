//! What each definition does to the stack and how far it expands, worked out without expanding it.

use crate::{
    Severity, Span, limits,
    report::Findings,
    resolve::{Body, Code, Op},
    text::{quoted, shortened, values},
};

/// Sums saturate: a few dozen definitions can describe more words than an integer holds.
#[derive(Clone, Copy, Default)]
struct Effect {
    /// Values that must be on the stack beforehand.
    needs: i64,
    /// The change in the stack's depth.
    growth: i64,
    words: usize,
    /// The longest chain of calls below.
    depth: usize,
}

impl Effect {
    fn step(takes: usize, leaves: usize) -> Self {
        Self { needs: takes as i64, growth: leaves as i64 - takes as i64, words: 1, depth: 0 }
    }

    fn then(self, next: Self) -> Self {
        Self {
            needs: self.needs.max(next.needs.saturating_sub(self.growth)),
            growth: self.growth.saturating_add(next.growth),
            words: self.words.saturating_add(next.words),
            depth: self.depth.max(next.depth),
        }
    }
}

/// Refuses recursion and runaway expansion, and reports the definitions that are unbalanced or unused.
pub(crate) fn check(code: &Code, findings: &mut Findings) {
    let mut walk = Walk { code, findings, known: vec![None; code.definitions.len()], open: Vec::new() };
    let mut words = 0_usize;
    for &(op, span) in &code.main.ops {
        let before = words;
        words = words.saturating_add(walk.op(op, span).words);
        if before <= limits::EXPANDED_WORDS && words > limits::EXPANDED_WORDS {
            let limit = limits::EXPANDED_WORDS;
            walk.findings.error(span, || {
                format!("the program is too large: with its calls inlined, it expands past the limit of {limit} words")
            });
        }
    }
    let called = walk.known.clone();
    for (index, body) in code.definitions.iter().enumerate() {
        walk.call(index, body.span);
    }
    if findings.has_errors() {
        return;
    }
    for (body, effect) in code.definitions.iter().zip(called) {
        match effect {
            Some(effect) => check_balance(body, effect, findings),
            None => findings.warn(body.span, || format!("definition {} is never called", quoted(&body.name))),
        }
    }
}

fn check_balance(body: &Body, effect: Effect, findings: &mut Findings) {
    let name = quoted(&body.name);
    if effect.needs > 1 {
        findings.add(Severity::Problem, body.span, || {
            format!(
                "definition {name} needs {} on the stack, not 1: it takes more than its input, so it works \
                 only where its caller leaves the rest beneath",
                values(effect.needs)
            )
        });
    } else if effect.growth != 0 {
        findings.add(Severity::Problem, body.span, || {
            format!(
                "definition {name} ends with {} on the stack, not 1, so the words after a call may get the \
                 wrong operands. It should replace its input with its result: `>name` moves the top value \
                 into a mark, where `=name` copies it and leaves it on the stack",
                values(effect.growth + 1)
            )
        });
    }
}

struct Walk<'a, 't> {
    code: &'a Code,
    findings: &'a mut Findings<'t>,
    known: Vec<Option<Effect>>,
    /// The definitions being walked, outermost first.
    open: Vec<usize>,
}

impl Walk<'_, '_> {
    fn op(&mut self, op: Op, span: Span) -> Effect {
        match op {
            Op::Literal(_) | Op::External(..) | Op::Push(_) => Effect::step(0, 1),
            Op::Swizzle(_) | Op::Copy(_) => Effect::step(1, 1),
            Op::Move(_) => Effect::step(1, 0),
            Op::Word(word, operands) => Effect::step(operands, word.results()),
            Op::Call(index) => self.call(index, span),
        }
    }

    fn call(&mut self, index: usize, span: Span) -> Effect {
        let definitions = &self.code.definitions;
        if let Some(first) = self.open.iter().position(|&open| open == index) {
            self.findings.error(span, || {
                let cycle = self.open[first..].iter().chain([&index]);
                let cycle: Vec<String> = cycle.map(|&link| shortened(&definitions[link].name)).collect();
                let name = quoted(&definitions[index].name);
                format!(
                    "definition {name} is recursive ({}); recursion cannot be inlined",
                    cycle.join(" -> ")
                )
            });
            return Effect::default();
        }
        if self.open.len() + self.known[index].map_or(1, |known| known.depth) > limits::CALL_DEPTH {
            // Once is enough: every link of a long chain would say the same.
            if !self.findings.has_errors() {
                let limit = limits::CALL_DEPTH;
                self.findings.error(span, || format!("calls nest deeper than the limit of {limit} here"));
            }
            return Effect::default();
        }
        if let Some(effect) = self.known[index] {
            return effect;
        }
        self.open.push(index);
        let ops = &definitions[index].ops;
        let mut effect = ops.iter().fold(Effect::step(0, 0), |sum, &(op, span)| sum.then(self.op(op, span)));
        self.open.pop();
        effect.depth += 1;
        self.known[index] = Some(effect);
        effect
    }
}
