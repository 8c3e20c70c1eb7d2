//! Reports a NaN that is stored to a buffer, and a failed `fieldAssert`.

use field_spirv::analysis::TypeNode;
use field_spirv::{Id, Op};

use super::Stage;
use super::bounds::Access;
use super::notes::Detail;
use crate::plan::{Check, Site, Subject};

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
