//! What a random shader must do under a guard: a bad read gives zero, and a bad write is dropped.

use std::ops::ControlFlow;

use field_guard::{Fault, FaultKind};

use super::shader::{
    Array, BLOCK_LEN, INVOCATIONS, Index, LOCAL_LEN, OUTPUTS, RandomShader, Statement, VARIABLES,
};

pub(super) struct Expected {
    pub(super) inputs: Vec<u32>,
    pub(super) outputs: Vec<u32>,
    pub(super) findings: Vec<Finding>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Finding {
    /// The number at the end of its line.
    number: u32,
    pub(super) kind: FaultKind,
    invocation: u32,
    buffer: Option<String>,
    index_and_length: Option<(i128, u32)>,
}

impl Finding {
    pub(super) fn of(fault: &Fault) -> Self {
        let number = fault.at.text.as_deref().and_then(|text| text.rsplit_once("// ")?.1.parse().ok());
        Self {
            number: number.unwrap_or_else(|| panic!("nothing can fail there: {fault}")),
            kind: fault.kind,
            invocation: fault.invocation,
            buffer: fault.buffer.clone(),
            index_and_length: fault.index.zip(fault.length),
        }
    }
}

struct Invocation<'a> {
    id: u32,
    variables: [u32; VARIABLES],
    own: [u32; LOCAL_LEN as usize],
    all: &'a mut Expected,
}

pub(super) fn run(shader: &RandomShader) -> Expected {
    let inputs = (0..BLOCK_LEN).map(|n| n.wrapping_add(1).wrapping_mul(2_654_435_761)).collect();
    let mut all =
        Expected { inputs, outputs: vec![0; (INVOCATIONS * OUTPUTS) as usize], findings: Vec::new() };
    for id in 0..INVOCATIONS {
        let variables = [id, 7 * id, all.inputs[0], all.inputs[id as usize % 9]];
        let mut invocation = Invocation { id, variables, own: [1, 2, 3, 4, 5], all: &mut all };
        if invocation.run(&shader.statements).is_continue() {
            let variables = invocation.variables;
            for (cell, variable) in all.outputs[(OUTPUTS * id) as usize..].iter_mut().zip(variables) {
                *cell = cell.wrapping_add(variable);
            }
        }
    }
    all.findings.sort();
    all
}

impl Invocation<'_> {
    fn index(&self, Index { variable, slip }: Index, len: u32) -> u32 {
        let variable = self.variables[variable];
        variable % len + if variable.is_multiple_of(5) { slip } else { 0 }
    }

    fn find(
        &mut self,
        number: u32,
        kind: FaultKind,
        buffer: Option<&str>,
        index_and_length: Option<(i128, u32)>,
    ) {
        if !self.all.findings.iter().any(|known| known.number == number) {
            let buffer = buffer.map(str::to_owned);
            self.all.findings.push(Finding { number, kind, invocation: self.id, buffer, index_and_length });
        }
    }

    fn within(
        &mut self,
        number: u32,
        kind: FaultKind,
        (name, len): (&str, u32),
        index: u32,
    ) -> Option<usize> {
        if index >= len {
            self.find(number, kind, Some(name), Some((index.into(), len)));
        }
        (index < len).then_some(index as usize)
    }

    /// It breaks at a `return`.
    fn run(&mut self, statements: &[Statement]) -> ControlFlow<()> {
        statements.iter().try_for_each(|statement| self.step(statement))
    }

    fn step(&mut self, statement: &Statement) -> ControlFlow<()> {
        let values = self.variables;
        match *statement {
            Statement::Mix { to, from, factor } => {
                self.variables[to] = (values[to] >> 3).wrapping_add(values[from].wrapping_mul(factor));
            }
            Statement::Load { number, to, array, index } => {
                let number = if let Array::Passed = array { 0 } else { number };
                let index = self.within(
                    number,
                    FaultKind::Read,
                    array.name_and_len(),
                    self.index(index, array.name_and_len().1),
                );
                self.variables[to] ^= index.map_or(0, |index| match array {
                    Array::Local => self.own[index],
                    Array::Tile => 3 * index as u32,
                    _ => self.all.inputs[index],
                });
            }
            Statement::StoreLocal { number, from, index } => {
                if let Some(index) =
                    self.within(number, FaultKind::Write, ("own", LOCAL_LEN), self.index(index, LOCAL_LEN))
                {
                    self.own[index] = values[from];
                }
            }
            Statement::Output { number, from, index, is_atomic } => {
                let index = OUTPUTS * self.id + self.index(index, OUTPUTS);
                if let Some(index) =
                    self.within(number, FaultKind::Write, ("outputs", INVOCATIONS * OUTPUTS), index)
                {
                    let cell = &mut self.all.outputs[index];
                    *cell = values[from].wrapping_add(if is_atomic { *cell } else { 0 });
                }
            }
            Statement::Root { number, index } if self.index(index, 9) > 9 => {
                self.find(number, FaultKind::NonFinite, Some("floats"), None);
            }
            Statement::Assert { number, index } if self.index(index, 9) >= 9 => {
                self.find(number, FaultKind::Assert, None, None)
            }
            Statement::If { variable, ref yes, ref no } => {
                self.run(if values[variable].is_multiple_of(2) { yes } else { no })?
            }
            Statement::Loop { trips, variable, ref body } => {
                for _ in 0..trips {
                    self.run(body)?;
                    if self.variables[variable].is_multiple_of(4) {
                        break;
                    }
                }
            }
            Statement::Return { variable } if values[variable] % 16 == 1 => return ControlFlow::Break(()),
            Statement::Root { .. } | Statement::Assert { .. } | Statement::Return { .. } => {}
        }
        ControlFlow::Continue(())
    }
}
