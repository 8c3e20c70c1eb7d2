//! Writes new functions and what they need. Every method takes `&self`, so that calls can be nested as expressions are.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ops::Range;

use spirv::{SelectionControl, StorageClass};

use crate::{Id, Instruction, Module, Op, Result};

/// How often a branch is taken.
#[derive(Clone, Copy, PartialEq)]
pub enum Taken {
    Mostly,
    Seldom,
}

pub struct Code {
    module: RefCell<Module>,
    /// Types and constants, by their instruction without its id.
    known: RefCell<HashMap<Instruction, Id>>,
    declarations: RefCell<Vec<Instruction>>,
    variables: RefCell<Vec<Id>>,
    /// Each helper, and the type that it returns.
    helpers: HashMap<String, (Id, Id)>,
    pub written: RefCell<Vec<Instruction>>,
    pub block: Cell<Id>,
}

impl Code {
    pub fn new(module: Module) -> Self {
        // SPIR-V allows only one of each of these.
        let is_unique = |it: &&Instruction| {
            let numbers = [Op::TypeVoid, Op::TypeBool, Op::TypeInt, Op::TypeFloat, Op::TypeVector];
            numbers.into_iter().chain([Op::TypeFunction]).any(|op| it.is(op))
        };
        let known = module.instructions.iter().filter(is_unique).filter_map(|it| {
            let (id, rest) = it.operands.split_first()?;
            Some((Instruction { opcode: it.opcode, operands: rest.to_vec() }, *id))
        });
        // Ours come last, and so hide a user's function of the same name.
        let helpers = module.functions().into_iter().filter_map(|function| {
            let header =
                module.instructions[function.instructions.clone()].iter().find(|it| it.is(Op::Function))?;
            Some((function.name().to_owned(), (function.id, header.operands[0])))
        });
        Self {
            known: RefCell::new(known.collect()),
            helpers: helpers.collect(),
            module: module.into(),
            declarations: RefCell::default(),
            variables: RefCell::default(),
            written: RefCell::default(),
            block: Cell::new(0),
        }
    }

    /// The module with what was written, and without the instructions in `replaced`.
    pub fn finish(self, replaced: &[Id]) -> Result<Module> {
        let mut module = self.module.into_inner();
        let old = module.functions().into_iter().rev().filter(|function| replaced.contains(&function.id));
        old.map(|it| it.instructions).for_each(|range: Range<usize>| drop(module.instructions.drain(range)));
        module.instructions.extend(self.written.into_inner());
        module.declare_all(self.declarations.into_inner());
        let variables = self.variables.into_inner();
        if module.version() >= (1, 4) {
            let entries = module.instructions.iter_mut().filter(|it| it.is(Op::EntryPoint));
            entries.for_each(|entry| entry.operands.extend(&variables));
        }
        Ok(module)
    }

    pub fn fresh_id(&self) -> Id {
        self.module.borrow_mut().fresh_id()
    }

    pub fn declare(&self, op: Op, operands: &[u32]) {
        self.declarations.borrow_mut().push(Instruction::new(op, operands));
    }

    /// A type, whose id comes first, or a constant, whose id comes after its type.
    fn intern(&self, op: Op, operands: &[u32]) -> Id {
        *self.known.borrow_mut().entry(Instruction::new(op, operands)).or_insert_with(|| {
            let (id, (before, after)) = (self.fresh_id(), operands.split_at((!op.is_type()).into()));
            self.declare(op, &[before, &[id], after].concat());
            id
        })
    }

    pub fn ty(&self, op: Op, operands: &[u32]) -> Id {
        self.intern(op, operands)
    }

    pub fn constant(&self, op: Op, ty: Id, operands: &[u32]) -> Id {
        self.intern(op, &[&[ty], operands].concat())
    }

    pub fn vector_of(&self, scalar: Id, lanes: u32) -> Id {
        if lanes == 1 { scalar } else { self.ty(Op::TypeVector, &[scalar, lanes]) }
    }

    pub fn bools(&self, lanes: u32) -> Id {
        self.vector_of(self.ty(Op::TypeBool, &[]), lanes)
    }

    pub fn uints(&self, lanes: u32) -> Id {
        self.vector_of(self.ty(Op::TypeInt, &[32, 0]), lanes)
    }

    pub fn floats(&self, lanes: u32) -> Id {
        self.vector_of(self.ty(Op::TypeFloat, &[32]), lanes)
    }

    pub fn void(&self) -> Id {
        self.ty(Op::TypeVoid, &[])
    }

    pub fn pointer(&self, class: StorageClass, ty: Id) -> Id {
        self.ty(Op::TypePointer, &[class as u32, ty])
    }

    pub fn uint(&self, value: u32) -> Id {
        self.constant(Op::Constant, self.uints(1), &[value])
    }

    pub fn null(&self, ty: Id) -> Id {
        self.constant(Op::ConstantNull, ty, &[])
    }

    /// A variable of the invocation's own, which starts at zero.
    pub fn variable(&self, ty: Id) -> Id {
        self.global(StorageClass::Private, ty, &[self.null(ty)])
    }

    pub fn global(&self, class: StorageClass, ty: Id, initializer: &[Id]) -> Id {
        let (pointer, id) = (self.pointer(class, ty), self.fresh_id());
        self.declare(Op::Variable, &[&[pointer, id, class as u32], initializer].concat());
        self.variables.borrow_mut().push(id);
        id
    }

    pub fn copy(&self, instruction: &Instruction) {
        self.written.borrow_mut().push(instruction.clone());
    }

    /// An instruction without a result.
    pub fn act(&self, op: Op, operands: &[u32]) {
        self.written.borrow_mut().push(Instruction::new(op, operands));
    }

    pub fn op(&self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.fresh_id();
        self.act(op, &[&[ty, id], operands].concat());
        id
    }

    /// An operation that gives a `uint`.
    pub fn word(&self, op: Op, operands: &[u32]) -> Id {
        self.op(op, self.uints(1), operands)
    }

    /// An operation that gives a `bool`.
    pub fn test(&self, op: Op, operands: &[u32]) -> Id {
        self.op(op, self.bools(1), operands)
    }

    pub fn not(&self, condition: Id) -> Id {
        self.test(Op::LogicalNot, &[condition])
    }

    /// `None` stands for a condition that always holds.
    pub fn both(&self, first: Option<Id>, second: Id) -> Id {
        first.map_or(second, |first| self.test(Op::LogicalAnd, &[first, second]))
    }

    /// It is `None` if there are no conditions.
    pub fn any(&self, conditions: impl Iterator<Item = Id>) -> Option<Id> {
        conditions.reduce(|a, b| self.test(Op::LogicalOr, &[a, b]))
    }

    pub fn larger(&self, a: Id, b: Id) -> Id {
        self.word(Op::Select, &[self.test(Op::ULessThan, &[a, b]), b, a])
    }

    pub fn words(&self, words: &[Id]) -> Id {
        self.op(Op::CompositeConstruct, self.uints(words.len() as u32), words)
    }

    pub fn lane(&self, words: Id, lane: u32) -> Id {
        self.word(Op::CompositeExtract, &[words, lane])
    }

    /// One of two `uvec2`.
    pub fn select_pair(&self, condition: Id, yes: Id, no: Id) -> Id {
        let conditions = self.op(Op::CompositeConstruct, self.bools(2), &[condition, condition]);
        self.op(Op::Select, self.uints(2), &[conditions, yes, no])
    }

    pub fn call(&self, helper: &str, arguments: &[Id]) -> Id {
        let (function, result) = self.helpers[helper];
        self.op(Op::FunctionCall, result, &[&[function], arguments].concat())
    }

    pub fn label(&self, label: Id) {
        self.act(Op::Label, &[label]);
        self.block.set(label);
    }

    /// Goes on in a new block.
    pub fn branch_to(&self, label: Id) {
        self.act(Op::Branch, &[label]);
        self.label(label);
    }

    /// Runs what `body` writes only if the condition holds. Also returns the block in which that ended.
    fn branch<T>(&self, condition: Id, taken: Taken, body: impl FnOnce() -> T) -> (T, Id) {
        let (inside, after) = (self.fresh_id(), self.fresh_id());
        let control =
            if taken == Taken::Seldom { SelectionControl::DONT_FLATTEN } else { SelectionControl::NONE };
        self.act(Op::SelectionMerge, &[after, control.bits()]);
        self.act(Op::BranchConditional, &[condition, inside, after]);
        self.label(inside);
        let outcome = (body(), self.block.get());
        self.branch_to(after);
        outcome
    }

    pub fn when(&self, condition: Option<Id>, taken: Taken, body: impl FnOnce()) {
        match condition {
            Some(condition) => self.branch(condition, taken, body).0,
            None => body(),
        }
    }

    /// Runs what `rare` writes if the condition holds, and else what `usual` writes.
    pub fn either(&self, condition: Id, rare: impl FnOnce(), usual: impl FnOnce()) {
        let [yes, no, after] = [(); 3].map(|()| self.fresh_id());
        self.act(Op::SelectionMerge, &[after, SelectionControl::DONT_FLATTEN.bits()]);
        self.act(Op::BranchConditional, &[condition, yes, no]);
        self.label(yes);
        rare();
        self.act(Op::Branch, &[after]);
        self.label(no);
        usual();
        self.branch_to(after);
    }

    /// The value of `body` if the condition holds, and else `otherwise`.
    pub fn choose(
        &self,
        condition: Id,
        taken: Taken,
        ty: Id,
        otherwise: Id,
        body: impl FnOnce() -> Id,
    ) -> Id {
        let before = self.block.get();
        let (value, end) = self.branch(condition, taken, body);
        self.op(Op::Phi, ty, &[value, end, otherwise, before])
    }

    /// A function without parameters. `body` gives its result, if it has one.
    pub fn function(&self, id: Id, result: Id, body: impl FnOnce() -> Option<Id>) {
        self.function_of(id, result, &[], |_| body());
    }

    /// A function with parameters of these types, which `body` is given.
    pub fn function_of(&self, id: Id, result: Id, types: &[Id], body: impl FnOnce(&[Id]) -> Option<Id>) {
        self.act(Op::Function, &[result, id, 0, self.ty(Op::TypeFunction, &[&[result], types].concat())]);
        let parameters: Vec<_> = types.iter().map(|&ty| self.op(Op::FunctionParameter, ty, &[])).collect();
        self.label(self.fresh_id());
        match body(&parameters) {
            Some(value) => self.act(Op::ReturnValue, &[value]),
            None => self.act(Op::Return, &[]),
        }
        self.act(Op::FunctionEnd, &[]);
    }
}
