//! Which of its buffers and images a shader reads, and which it writes.
//!
//! A pointer is followed from the storage block or the push member that it came from, through locals and calls. Branches
//! and indices are not looked at, so the answer is what the shader *may* do.

use std::collections::{BTreeSet, HashMap, HashSet};

use rspirv::dr::{Instruction, Operand};
use spirv::{Op, StorageClass};

use super::{Constants, Parsed, is_atomic, word};
use crate::Id;

/// Beyond this many rounds a module is not of a compiler's making.
const MOST_ROUNDS: usize = 64;

/// What a shader may do to a buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access {
    /// Whether it loads from it. Asking for an array's length is no read.
    pub reads: bool,
    /// Whether it stores to it.
    pub writes: bool,
    /// Whether a load comes before any store, in the order of the code.
    pub reads_first: bool,
}

impl std::ops::BitOr for Access {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        let (reads, writes) = (self.reads || other.reads, self.writes || other.writes);
        Self { reads, writes, reads_first: self.reads_first || other.reads_first }
    }
}

/// Where a pointer into a buffer came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Root {
    /// The variable of a descriptor.
    Variable(Id),
    /// The member of the push block with this index.
    PushMember(u32),
}

/// What a shader may do through each root.
#[derive(Clone, Debug, Default)]
pub struct Accesses {
    by_root: HashMap<Root, Access>,
    samplings: BTreeSet<(Id, Id)>,
}

impl Accesses {
    /// Follows every pointer of a module.
    pub fn new(module: &Parsed, constants: &Constants) -> Self {
        let mut tracer = Tracer::new(module, constants);
        for _ in 0..MOST_ROUNDS {
            let known = tracer.known;
            tracer.events.clear();
            module.instructions.iter().for_each(|instruction| _ = tracer.follow(instruction));
            if tracer.known == known {
                break;
            }
        }
        // Each function is walked where it is first called.
        let mut accesses = HashMap::<Root, Access>::new();
        let mut unvisited: Vec<_> =
            module.all(Op::EntryPoint).filter_map(|entry| word(entry, 1)).map(Event::Call).collect();
        while let Some(event) = unvisited.pop() {
            match event {
                Event::Call(function) => {
                    unvisited.extend(tracer.events.remove(&function).into_iter().flatten().rev())
                }
                Event::Touch { root, reads, writes } => {
                    let access = accesses.entry(root).or_default();
                    *access = *access | Access { reads, writes, reads_first: reads && !access.writes };
                }
            }
        }
        Self { by_root: accesses, samplings: tracer.samplings }
    }

    /// What the shader may do through this root.
    pub fn of(&self, root: Root) -> Access {
        self.by_root.get(&root).copied().unwrap_or_default()
    }

    /// The variables of each texture and sampler that may be joined.
    pub fn samplings(&self) -> impl Iterator<Item = (Id, Id)> {
        self.samplings.iter().copied()
    }
}

enum Event {
    Call(Id),
    Touch { root: Root, reads: bool, writes: bool },
}

struct Tracer<'a> {
    constants: &'a Constants,
    /// The storage class of each pointer.
    classes: HashMap<Id, StorageClass>,
    parameters: HashMap<Id, Vec<Id>>,
    /// For a value, where it may lead. For a pointer to a local, where what it holds may. For a function, its result's.
    roots: HashMap<Id, BTreeSet<Root>>,
    /// How many entries `roots` has in all.
    known: usize,
    function: Id,
    /// What each function does, in order.
    events: HashMap<Id, Vec<Event>>,
    samplings: BTreeSet<(Id, Id)>,
}

impl<'a> Tracer<'a> {
    fn new(module: &Parsed, constants: &'a Constants) -> Self {
        let (mut parameters, mut function) = (HashMap::<Id, Vec<Id>>::new(), 0);
        for instruction in &module.instructions {
            match (instruction.class.opcode, instruction.result_id) {
                (Op::Function, Some(id)) => function = id,
                (Op::FunctionParameter, Some(id)) => parameters.entry(function).or_default().push(id),
                _ => {}
            }
        }
        let (classes, roots, events) = (pointer_classes(module), HashMap::new(), HashMap::new());
        Self { constants, classes, parameters, roots, known: 0, function, events, samplings: BTreeSet::new() }
    }

    fn follow(&mut self, instruction: &Instruction) -> Option<()> {
        let (result, operand) = (instruction.result_id, |index| word(instruction, index));
        match instruction.class.opcode {
            Op::Function => self.function = result?,
            Op::Variable
                if self.is_buffer(result?)
                    || self.classes.get(&result?) == Some(&StorageClass::UniformConstant) =>
            {
                self.add(result?, [Root::Variable(result?)]);
            }
            Op::SampledImage => {
                let [textures, samplers] = [operand(0)?, operand(1)?].map(|id| self.variables_of(id));
                self.samplings.extend(
                    textures.iter().flat_map(|&texture| samplers.iter().map(move |&it| (texture, it))),
                );
                self.pass_on(operand(0)?, result?);
            }
            Op::Image | Op::ImageTexelPointer => self.pass_on(operand(0)?, result?),
            op if (Op::ImageSampleImplicitLod as u32..=Op::ImageWrite as u32).contains(&(op as u32)) => {
                self.touch(operand(0)?, op != Op::ImageWrite, op == Op::ImageWrite);
            }
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain => {
                let base = operand(0)?;
                if self.classes.get(&base) == Some(&StorageClass::PushConstant)
                    && !self.roots.contains_key(&base)
                {
                    self.add(result?, [Root::PushMember(self.constants.number(operand(1)?)?)]);
                }
                self.pass_on(base, result?);
                self.pass_back(result?, base);
            }
            Op::Load if self.is_buffer(operand(0)?) => self.note(operand(0)?, true, false),
            Op::Store if self.is_buffer(operand(0)?) => self.note(operand(0)?, false, true),
            Op::Store => self.pass_on(operand(1)?, operand(0)?),
            Op::CopyMemory => {
                self.note(operand(1)?, true, false);
                self.note(operand(0)?, false, true);
            }
            op if is_atomic(op) => self.note(operand(0)?, op != Op::AtomicStore, op != Op::AtomicLoad),
            Op::ReturnValue => self.pass_on(operand(0)?, self.function),
            Op::FunctionCall => {
                self.events.entry(self.function).or_default().push(Event::Call(operand(0)?));
                for (index, parameter) in
                    (1..).zip(self.parameters.get(&operand(0)?).cloned().unwrap_or_default())
                {
                    self.pass_on(operand(index)?, parameter);
                    self.pass_back(parameter, operand(index)?);
                }
                self.pass_on(operand(0)?, result?);
            }
            Op::Select => {
                self.pass_on(operand(1)?, result?);
                self.pass_on(operand(2)?, result?);
            }
            Op::Load
            | Op::CopyObject
            | Op::CopyLogical
            | Op::Phi
            | Op::IAdd
            | Op::ISub
            | Op::Bitcast
            | Op::ConvertPtrToU
            | Op::ConvertUToPtr
            | Op::CompositeConstruct
            | Op::CompositeExtract
            | Op::CompositeInsert => {
                for from in instruction.operands.iter().filter_map(Operand::id_ref_any) {
                    self.pass_on(from, result?);
                }
            }
            _ => {}
        }
        Some(())
    }

    fn is_buffer(&self, pointer: Id) -> bool {
        use StorageClass::{Image, PhysicalStorageBuffer, StorageBuffer, Uniform};
        matches!(self.classes.get(&pointer), Some(StorageBuffer | PhysicalStorageBuffer | Uniform | Image))
    }

    fn add(&mut self, to: Id, roots: impl IntoIterator<Item = Root>) {
        for root in roots {
            self.known += usize::from(self.roots.entry(to).or_default().insert(root));
        }
    }

    fn pass_on(&mut self, from: Id, to: Id) {
        if let Some(roots) = self.roots.get(&from).cloned() {
            self.add(to, roots);
        }
    }

    /// What is stored through a pointer to a local ends up in that local.
    fn pass_back(&mut self, pointer: Id, local: Id) {
        if matches!(self.classes.get(&local), Some(StorageClass::Function | StorageClass::Private)) {
            self.pass_on(pointer, local);
        }
    }

    fn note(&mut self, pointer: Id, reads: bool, writes: bool) {
        if self.is_buffer(pointer) {
            self.touch(pointer, reads, writes);
        }
    }

    fn variables_of(&self, value: Id) -> Vec<Id> {
        let variable = |root: &Root| if let Root::Variable(id) = *root { Some(id) } else { None };
        self.roots.get(&value).into_iter().flatten().filter_map(variable).collect()
    }

    fn touch(&mut self, through: Id, reads: bool, writes: bool) {
        for &root in self.roots.get(&through).into_iter().flatten() {
            self.events.entry(self.function).or_default().push(Event::Touch { root, reads, writes });
        }
    }
}

/// The storage class of each value that is a pointer.
pub(super) fn pointer_classes(module: &Parsed) -> HashMap<Id, StorageClass> {
    let types = module.all(Op::TypePointer).filter_map(|ty| match ty.operands.first()? {
        Operand::StorageClass(class) => Some((ty.result_id?, *class)),
        _ => None,
    });
    let types: HashMap<Id, StorageClass> = types.collect();
    module.instructions.iter().filter_map(|it| Some((it.result_id?, *types.get(&it.result_type?)?))).collect()
}

/// Whether it turns a reference into a number, or into a reference of another type.
pub fn casts_references(module: &Parsed) -> bool {
    let classes = pointer_classes(module);
    // A cast of a cast began as a number, and one of a part of a block names a member's type.
    let is_made =
        |it: &&Instruction| matches!(it.class.opcode, Op::Bitcast | Op::ConvertUToPtr | Op::AccessChain);
    let made: HashSet<Id> =
        module.instructions.iter().filter(is_made).filter_map(|it| it.result_id).collect();
    let mut cast = module.all(Op::ConvertPtrToU).chain(module.all(Op::Bitcast)).filter_map(|it| word(it, 0));
    cast.any(|id| classes.get(&id) == Some(&StorageClass::PhysicalStorageBuffer) && !made.contains(&id))
}
