//! Copies each function with its checks. A check may split a block, which phis and loop headers must then follow.

use std::collections::HashMap;

use field_spirv::analysis::is_atomic;
use field_spirv::spirv::{GlslStd450Op, SelectionControl, StorageClass};
use field_spirv::{Function, Id, Instruction, Op, Result};

use super::Stage;
use super::blocks::{Block, follow_ends};
use super::bounds::claimed_alignment;
use super::exit::{Exit, Way};
use super::loops::OutermostLoops;
use super::prints::PRINT_SET;
use super::shader::callee;
use crate::plan::Touch;

struct Walk<'a, 'b> {
    stage: &'a Stage<'b>,
    loops: Option<&'a OutermostLoops>,
    /// The function that an invocation calls last.
    ending: Id,
    function: Id,
    /// Only the entry point has one.
    exit: Option<Exit>,
    has_tags: bool,
    /// By the label that each old block began with, the one that it now ends in.
    ends: HashMap<Id, Id>,
}

impl Stage<'_> {
    pub(super) fn rewrite_functions(&self) -> Result<()> {
        let (code, shader, loops) = (&self.code, self.shader, self.outermost_loops());
        let ending = code.fresh_id();
        for function in shader.checked_functions() {
            let has_tags = self.options.origins && !shader.is_opaque(function);
            Walk {
                stage: self,
                loops: loops.as_ref(),
                ending,
                function: function.id,
                exit: None,
                has_tags,
                ends: HashMap::new(),
            }
            .function(function)?;
        }
        code.function(ending, code.void(), || {
            loops.iter().for_each(|loops| self.check_loops(loops));
            self.report_notes();
            None
        });
        Ok(())
    }
}

impl Walk<'_, '_> {
    fn function(mut self, function: &Function) -> Result<()> {
        let (code, shader) = (&self.stage.code, self.stage.shader);
        let old: Vec<_> =
            shader.code_of(function).filter(|(_, it)| !it.is_line() && !it.is(Op::FunctionEnd)).collect();
        let mut chunks = old.chunk_by(|_, (_, next)| !next.is(Op::Label));
        chunks.next().into_iter().flatten().for_each(|(_, head)| code.copy(head));
        let mut blocks: Vec<_> = chunks.filter_map(Block::new).collect();
        let phis: Vec<_> = blocks.iter().flat_map(|block| block.phis.iter().copied()).collect();

        let mut written_phis = Vec::new();
        if function.id == shader.entry {
            self.exit = Some(Exit::new(code.fresh_id(), &blocks));
        }
        for (number, block) in blocks.iter_mut().enumerate() {
            code.label(block.label);
            if let Some(exit) = self.exit.as_ref().filter(|_| number == 0) {
                self.begin_invocation(block, exit);
            }
            let first = code.written.borrow().len();
            block.phis.iter().for_each(|phi| code.copy(phi));
            written_phis.extend(first..first + block.phis.len());
            self.block(block, &phis)?;
        }
        if let Some(exit) = &self.exit {
            code.label(exit.label);
            self.end_invocation();
            code.act(Op::Return, &[]);
        }
        let mut written = code.written.borrow_mut();
        written_phis.into_iter().for_each(|index| follow_ends(&mut written[index], &self.ends));
        written.push(Instruction::new(Op::FunctionEnd, &[]));
        Ok(())
    }

    /// `phis` are all those of the function.
    fn block(&mut self, block: &Block<'_>, phis: &[&Instruction]) -> Result<()> {
        let (stage, code, (at, end)) = (self.stage, &self.stage.code, block.end);
        let pairs = |phi: &'_ Instruction| phi.operands[2..].as_chunks::<2>().0.to_vec();
        let sent = phis.iter().filter(|_| self.has_tags).flat_map(|phi| {
            let from_here = pairs(phi).into_iter().filter(|&[_, parent]| parent == block.label);
            from_here.map(|[value, _]| (value, phi.operands[1]))
        });
        let sent: Vec<_> = sent.collect();

        // A loop's header must stay one block, so what it does moves to a block of its own.
        let (mut merge, mut latch) = (block.merge, None);
        if let Some(header) =
            merge.take_if(|it| it.is(Op::LoopMerge) && !(block.body.is_empty() && sent.is_empty()))
        {
            let mut header = header.clone();
            let leaves_the_body = |target: &u32| header.operands[..2].contains(target);
            if end.is(Op::BranchConditional) && !end.operands[1..3].iter().any(leaves_the_body) {
                return Err(stage
                    .shader
                    .refuse(at, "the header of a loop branches two ways within the loop"));
            } else if header.operands[1] == block.label {
                header.operands[1] = *latch.insert(code.fresh_id());
            }
            code.copy(&header);
            code.branch_to(code.fresh_id());
        }

        for phi in block.phis.iter().filter(|_| self.has_tags) {
            stage.receive_tags(phi.operands[1], phi.operands[1]);
        }
        let notes_before = stage.notes.borrow().taken;
        block.body.iter().try_for_each(|&(at, instruction)| self.instruction(at, instruction))?;
        if stage.notes.borrow().taken == notes_before && !self.calls_checked_function(block) {
            self.exit.iter_mut().for_each(|exit| exit.pass_unchecked(block));
        }
        sent.into_iter().for_each(|(value, phi)| stage.send_tags(value, phi));
        let mut end = end.clone();
        match (end.parts(), self.loops) {
            ((Some(Op::Return), _), _) if let Some(exit) = &self.exit => match exit.way_from(block.label) {
                Way::Return => {}
                Way::Break => end = Instruction::new(Op::Branch, &[exit.label]),
                Way::ReportAndReturn => self.end_invocation(),
            },
            ((Some(Op::ReturnValue), &[value]), _) if self.has_tags => stage.send_tags(value, self.function),
            ((Some(Op::Kill | Op::TerminateInvocation), _), _) => self.end_invocation(),
            ((Some(Op::Branch), &[target]), Some(loops))
                if target != block.label && !self.ends.contains_key(&target) =>
            {
                stage.before_loop(loops, target);
            }
            _ => {}
        }
        latch.into_iter().for_each(|latch| code.branch_to(latch));
        merge.into_iter().chain([&end]).for_each(|instruction| code.copy(instruction));
        self.ends.insert(block.label, code.block.get());
        Ok(())
    }

    fn calls_checked_function(&self, block: &Block<'_>) -> bool {
        let mut callees = block.body.iter().filter_map(|(_, instruction)| callee(instruction));
        callees.any(|function| !self.stage.shader.trust.has_function(function))
    }

    /// Takes the variables out of the first block, since they must come before all else.
    fn begin_invocation(&self, first: &mut Block<'_>, exit: &Exit) {
        let (stage, code) = (self.stage, &self.stage.code);
        for (_, variable) in first.body.extract_if(.., |(_, it)| it.is(Op::Variable)) {
            code.copy(&stage.starting_at_zero(variable));
        }
        stage.zero_globals();
        let case = code.fresh_id();
        code.act(Op::SelectionMerge, &[exit.label, SelectionControl::NONE.bits()]);
        code.act(Op::Switch, &[code.uint(0), case]);
        code.label(case);
    }

    fn end_invocation(&self) {
        self.stage.code.op(Op::FunctionCall, self.stage.code.void(), &[self.ending]);
    }

    fn instruction(&self, at: usize, instruction: &Instruction) -> Result<()> {
        let (stage, code, shader) = (self.stage, &self.stage.code, self.stage.shader);
        if let Some(texel) = shader.texel_access(instruction) {
            stage.check_texel(at, &texel, instruction);
            return Ok(());
        }
        match instruction.parts() {
            (Some(Op::Load), &[_, value, pointer, ref memory @ ..]) => {
                let access = stage.check_bounds(at, pointer, false, claimed_alignment(memory))?;
                stage.check_read(at, &access, value, memory);
                stage.only_if_within(&access, instruction);
                if self.has_tags {
                    stage.load_tags(&access, value);
                }
            }
            (Some(Op::Store), &[pointer, value, ref memory @ ..]) => {
                let access = stage.check_bounds(at, pointer, true, claimed_alignment(memory))?;
                stage.check_race(&access, Touch::Write, memory);
                stage.check_drawn_colour(&access, value);
                stage.check_stored_value(at, &access, value)?;
                stage.only_if_within(&access, instruction);
                if self.has_tags {
                    stage.store_tags(&access, value);
                }
            }
            (Some(op @ Op::AtomicStore), &[pointer, ref rest @ ..])
            | (Some(op), &[_, _, pointer, ref rest @ ..])
                if is_atomic(op) =>
            {
                let access = stage.check_bounds(at, pointer, op != Op::AtomicLoad, None)?;
                stage.check_race(
                    &access,
                    if op == Op::AtomicLoad { Touch::Peek } else { Touch::Atomic },
                    &[],
                );
                // A minimum or a maximum stores no NaN that was not there.
                if let (Op::AtomicStore | Op::AtomicExchange | Op::AtomicFAddEXT, Some(&value)) =
                    (op, rest.last())
                {
                    stage.check_stored_value(at, &access, value)?;
                }
                stage.only_if_within(&access, instruction);
            }
            (Some(Op::ExtInst), &[_, _, set, _, format, ref values @ ..])
                if shader.text(set) == PRINT_SET =>
            {
                stage.print(at, format, values)?;
            }
            (Some(Op::ExtInst), &[_, _, _, function, _, pointer])
                if [GlslStd450Op::Modf as u32, GlslStd450Op::Frexp as u32].contains(&function)
                    && shader.pointee(pointer).is_some() =>
            {
                stage.only_if_within(&stage.check_bounds(at, pointer, true, None)?, instruction);
            }
            (Some(Op::CopyMemory | Op::CopyMemorySized), &[to, from, ..]) => {
                if self.may_be_bad(at, to, true)? || self.may_be_bad(at, from, true)? {
                    return Err(shader.refuse(at, "it copies a buffer or an element with OpCopyMemory"));
                }
                code.copy(instruction);
            }
            (Some(Op::FunctionCall), &[_, _, callee, ref arguments @ ..]) => {
                for &argument in arguments {
                    if self.may_be_bad(at, argument, false)? {
                        return Err(shader.refuse(at, "it passes a function a pointer to an element"));
                    }
                }
                stage.check_assertion(at, callee, arguments);
                if self.has_tags { stage.call_with_tags(instruction) } else { code.copy(instruction) }
            }
            (Some(Op::Variable), _) => code.copy(&stage.starting_at_zero(instruction)),
            (Some(Op::VectorExtractDynamic | Op::VectorInsertDynamic), _) => {
                stage.index_vector(at, instruction)
            }
            (Some(Op::ControlBarrier), _) => {
                code.copy(instruction);
                stage.count_barrier(instruction);
            }
            (Some(Op::DemoteToHelperInvocation), _) => {
                self.end_invocation();
                code.copy(instruction);
            }
            _ => {
                code.copy(instruction);
                instruction
                    .result()
                    .into_iter()
                    .filter(|_| self.has_tags)
                    .for_each(|it| stage.bound_expression(it));
            }
        }
        Ok(())
    }

    /// Whether a value is a pointer that would need a check. A reference gets its own where it `is_followed`.
    fn may_be_bad(&self, at: usize, value: Id, is_followed: bool) -> Result<bool> {
        let shader = self.stage.shader;
        match shader.pointee(value) {
            None | Some((StorageClass::UniformConstant, _)) => Ok(false),
            Some((StorageClass::PhysicalStorageBuffer, _)) => Ok(is_followed),
            Some(_) => Ok(!shader.path(value).map_err(|why| shader.refuse(at, why))?.indices.is_empty()),
        }
    }
}
