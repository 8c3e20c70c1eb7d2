//! Runs a random shader on the CPU, and writes down all that each line does.

use std::collections::BTreeMap;

use super::shader::{Kind, Mix, RandomShader, Statement, VARIABLES};

pub(super) type Value = Vec<f64>;

#[derive(Default)]
pub(super) struct Figures {
    /// Its name, and every run's value.
    pub(super) values: Option<(String, Vec<Value>)>,
    pub(super) branch: Option<[u64; 2]>,
    pub(super) trips: Option<[u64; 2]>,
}

#[derive(Default)]
pub(super) struct Model {
    pub(super) lines: BTreeMap<u32, Figures>,
    pub(super) results: Vec<u32>,
    pub(super) trail: Vec<(u32, Value)>,
    state: [u32; VARIABLES],
    invocation: u32,
    is_followed: bool,
}

/// Why a block has ended early.
enum Exit {
    Break,
    Continue,
    Return(u32),
}

impl Model {
    pub(super) fn run(shader: &RandomShader, invocations: u32, followed: u32) -> Self {
        let mut model = Self::default();
        shader.functions.iter().for_each(|body| model.declare(body));
        for index in 0..invocations {
            (model.invocation, model.state, model.is_followed) =
                (index, [index, index * index, 7], index == followed);
            let result = model.call(shader, shader.functions.len() - 1);
            model.results.push(result + model.state[0]);
        }
        model
    }

    /// Lines that never run have figures too.
    fn declare(&mut self, block: &[Statement]) {
        for Statement { line, kind } in block {
            let named = |name: &str| Some((name.to_owned(), Vec::new()));
            let (values, branch, trips) = match kind {
                Kind::Assign(to, _) | Kind::Call(to, _) => (named(&format!("state[{to}]")), None, None),
                Kind::Show(..) => (named("shown"), None, None),
                Kind::Return(_) => (named("return"), None, None),
                Kind::If(..) => (None, Some([0; 2]), None),
                Kind::For(..) => (named("k"), Some([0; 2]), Some([0; 2])),
                Kind::Break | Kind::Continue => (None, None, None),
            };
            self.lines.insert(*line, Figures { values, branch, trips });
            match kind {
                Kind::If(_, yes, no) => [yes, no].into_iter().for_each(|block| self.declare(block)),
                Kind::For(_, body) => self.declare(body),
                _ => {}
            }
        }
    }

    fn mix(&self, Mix { variable, factor, offset, modulus }: Mix) -> u32 {
        (self.state[variable] * factor + self.invocation * offset / 3) % modulus
    }

    fn note(&mut self, line: u32, value: Value) {
        self.trail.extend(self.is_followed.then(|| (line, value.clone())));
        self.lines.get_mut(&line).unwrap().values.as_mut().unwrap().1.push(value);
    }

    fn note_whole(&mut self, line: u32, value: u32) -> u32 {
        self.note(line, vec![value.into()]);
        value
    }

    fn test(&mut self, line: u32, holds: bool) -> bool {
        let [reached, taken] = self.lines.get_mut(&line).unwrap().branch.as_mut().unwrap();
        (*reached, *taken) = (*reached + 1, *taken + u64::from(holds));
        holds
    }

    fn call(&mut self, shader: &RandomShader, function: usize) -> u32 {
        let Err(Exit::Return(result)) = self.block(shader, &shader.functions[function]) else {
            unreachable!()
        };
        result
    }

    fn block(&mut self, shader: &RandomShader, block: &[Statement]) -> Result<(), Exit> {
        let odd = |k: u32| match (k % 11, k % 13) {
            (0, _) => f64::NAN,
            (_, 0) => f64::NEG_INFINITY,
            _ => f64::from(k % 99) - 40.0,
        };
        for &Statement { line, ref kind } in block {
            match *kind {
                Kind::Assign(to, mix) => self.state[to] = self.note_whole(line, self.mix(mix)),
                Kind::Show(x, y) => self.note(line, vec![odd(self.mix(x)), odd(self.mix(y))]),
                Kind::Call(to, callee) => {
                    let result = self.call(shader, callee);
                    self.state[to] = self.note_whole(line, result);
                }
                Kind::If(mix, ref yes, ref no) => {
                    let taken = if self.test(line, self.mix(mix) == 0) { yes } else { no };
                    self.block(shader, taken)?;
                }
                Kind::For(bound, ref body) => self.repeat(shader, line, bound, body)?,
                Kind::Return(mix) => return Err(Exit::Return(self.note_whole(line, self.mix(mix)))),
                Kind::Break => return Err(Exit::Break),
                Kind::Continue => return Err(Exit::Continue),
            }
        }
        Ok(())
    }

    fn repeat(
        &mut self,
        shader: &RandomShader,
        line: u32,
        bound: Mix,
        body: &[Statement],
    ) -> Result<(), Exit> {
        let count = |model: &mut Self, which: usize| {
            model.lines.get_mut(&line).unwrap().trips.as_mut().unwrap()[which] += 1
        };
        count(self, 0);
        let mut k = self.note_whole(line, 0);
        while self.test(line, k < self.mix(bound)) {
            count(self, 1);
            match self.block(shader, body) {
                Err(Exit::Break) => break,
                Ok(()) | Err(Exit::Continue) => k = self.note_whole(line, k + 1),
                Err(exit) => return Err(exit),
            }
        }
        Ok(())
    }
}
