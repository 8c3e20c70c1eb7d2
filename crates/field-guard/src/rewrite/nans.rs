//! Reports a NaN that is stored to a buffer, and a failed `fieldAssert`.

use field_spirv::analysis::TypeNode;
use field_spirv::spirv::StorageClass;
use field_spirv::{Id, Instruction, Op};

use super::Stage;
use super::bounds::Access;
use super::notes::Detail;
use crate::plan::{Check, Site, Subject};

/// Clearing a larger variable could cost more than the shader's own work.
const MOST_ZEROED_FLOATS: u32 = 64;

impl Stage<'_> {
    pub(super) fn check_stored_value(&self, access: &Access, value: Id) {
        if !self.shader.is_in_buffer(&access.path) {
            return;
        } else if self.options.origins {
            return self.check_stored_tags(access, value);
        }
        if let Some(has_nan) = self.any_float(value, access.path.target, &[Op::IsNan]) {
            let details = [Detail::None, Detail::None, self.landing(access), Detail::None];
            self.note(access.site(Check::Nan), self.code.both(access.is_within, has_nan), details);
        }
    }

    /// A compiler may take a float that was never set for a NaN where it is tested, and for zero where it is stored.
    pub(super) fn starting_at_zero(&self, variable: &Instruction) -> Instruction {
        let (shader, mut variable) = (self.shader, variable.clone());
        if let &[_, id, _] = &variable.operands[..]
            && let Some((StorageClass::Function | StorageClass::Private, ty)) = shader.pointee(id)
            && (1..=MOST_ZEROED_FLOATS).contains(&shader.float_count(ty))
            && shader.count(ty, |node| matches!(node, TypeNode::Pointer { .. })) == 0
        {
            variable.operands.push(self.code.null(ty));
        }
        variable
    }

    /// The same for the variables outside functions. It is written at the start of the entry point.
    pub(super) fn zero_globals(&self) {
        let globals = self.shader.module.instructions.iter().take_while(|it| !it.is(Op::Function));
        for variable in globals.filter(|it| it.is(Op::Variable)) {
            if let (3, &[_, id, _, zero]) =
                (variable.operands.len(), &self.starting_at_zero(variable).operands[..])
            {
                self.code.act(Op::Store, &[id, zero]);
            }
        }
    }

    /// Looks at a call, which may be one of `fieldAssert`.
    pub(super) fn check_assertion(&self, at: usize, callee: Id, arguments: &[Id]) {
        let (code, shader) = (&self.code, self.shader);
        let &[argument] = arguments else { return };
        // glslang passes an argument through a variable.
        let pointee = shader.pointee(argument).map(|(_, ty)| ty);
        let is_bool =
            matches!(shader.types.get(pointee.unwrap_or(shader.type_of(argument))), Some(TypeNode::Bool));
        if is_bool
            && shader.parsed.function_name(callee) == "fieldAssert"
            && !shader.trust.has_function(callee)
        {
            let holds = if pointee.is_some() { code.test(Op::Load, &[argument]) } else { argument };
            let site = Site {
                check: Check::Assert,
                place: shader.place(at).cloned(),
                subject: Subject::Variable(None),
            };
            self.note(site, code.not(holds), [Detail::None; 4]);
        }
    }
}
