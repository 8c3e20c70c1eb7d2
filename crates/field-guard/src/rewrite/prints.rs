//! Turns `debugPrintfEXT` into writes to the pass's log.

use field_spirv::analysis::TypeNode;
use field_spirv::code::Taken;
use field_spirv::{Id, Instruction, Module, Op, Result, split_string};

use super::Stage;
use super::shader::Shader;
use crate::plan::{Format, Number, Parameter, intern};

pub(super) const PRINT_SET: &str = "NonSemantic.DebugPrintf";
/// Every print of a program takes the room of its longest.
const MOST_WORDS: usize = 256;

impl Stage<'_> {
    pub(super) fn print(&self, at: usize, format: Id, values: &[Id]) -> Result<()> {
        let (code, shader) = (&self.code, self.shader);
        let (mut arguments, mut words) = (Vec::new(), Vec::new());
        for &value in values {
            let (scalar, lanes) = shader.scalar_and_lanes(shader.type_of(value));
            let number = match shader.types.get(scalar) {
                Some(TypeNode::Float { bits: 64 }) => Number::Double,
                Some(TypeNode::Float { .. }) => Number::Float,
                Some(TypeNode::Int { bits: 64, signed: true }) => Number::Int64,
                Some(TypeNode::Int { bits: 64, .. } | TypeNode::Pointer { .. }) => Number::Uint64,
                Some(TypeNode::Int { signed: true, .. }) => Number::Int,
                Some(TypeNode::Int { .. } | TypeNode::Bool) => Number::Uint,
                _ => return Err(shader.refuse(at, "it prints something other than a number or a vector")),
            };
            for lane in 0..lanes {
                let part = if lanes == 1 { value } else { self.extract(value, &[lane], scalar) };
                words.extend(self.words_of(part, scalar, number));
            }
            arguments.push((number, lanes as usize));
        }
        if words.len() > MOST_WORDS {
            return Err(shader.refuse(at, format_args!("it prints more than {MOST_WORDS} numbers at once")));
        }

        let format = Format {
            text: shader.text(format),
            place: shader.place(at).cloned(),
            is_of_fragment: shader.is_fragment(),
            arguments,
        };
        let format = code.uint(intern(&mut self.plan.borrow_mut().formats, format) as u32);
        let start = code.call("fieldGuardBeginPrint", &[self.state(), self.parameter(Parameter::PrintWords)]);
        code.when(Some(code.test(Op::INotEqual, &[start, code.uint(0)])), Taken::Seldom, || {
            let head = [format, code.call("fieldGuardInvocation", &[])];
            for (offset, word) in (0..).zip(head.into_iter().chain(words)) {
                code.call("fieldGuardPrintWord", &[self.state(), start, code.uint(offset), word]);
            }
        });
        Ok(())
    }

    fn words_of(&self, value: Id, ty: Id, number: Number) -> Vec<Id> {
        let code = &self.code;
        if let Some(TypeNode::Bool) = self.shader.types.get(ty) {
            return vec![code.word(Op::Select, &[value, code.uint(1), code.uint(0)])];
        } else if number.words() == 2 {
            let halves = code.op(Op::Bitcast, code.uints(2), &[value]);
            return vec![code.lane(halves, 0), code.lane(halves, 1)];
        }
        let (value, ty) =
            self.widened(ty).map_or((value, ty), |(widen, wide)| (code.op(widen, wide, &[value]), wide));
        vec![if ty == code.uints(1) { value } else { code.word(Op::Bitcast, &[value]) }]
    }
}

/// Takes away what only the prints needed, which a device of Vulkan 1.2 may not have.
pub(super) fn remove_import(module: &mut Module, shader: &Shader<'_>) {
    let is_import = |it: &Instruction| it.is(Op::ExtInstImport);
    let is_used = |set: &u32| module.all(Op::ExtInst).any(|call| call.get(2) == Some(set));
    let imports = shader.module.all(Op::ExtInstImport).map(|import| import[0]);
    let Some(set) = imports.filter(|set| !is_used(set)).find(|&set| shader.text(set) == PRINT_SET) else {
        return;
    };
    module.instructions.retain(|it| !(is_import(it) && it.operands[0] == set));
    if !module.all(Op::ExtInstImport).any(|import| split_string(&import[1..]).0.starts_with("NonSemantic.")) {
        let is_its = |it: &Instruction| {
            it.is(Op::Extension) && split_string(&it.operands).0 == "SPV_KHR_non_semantic_info"
        };
        module.instructions.retain(|it| !is_its(it));
    }
}
