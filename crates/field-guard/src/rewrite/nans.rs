//! Reports a NaN that is stored to a buffer or an image, and a failed `fieldAssert`.

use field_spirv::analysis::TypeNode;
use field_spirv::{Id, Instruction, Op, Result};

use super::Stage;
use super::bounds::Access;
use super::floats::MOST_STORED_FLOATS;
use super::notes::Detail;
use crate::plan::{Check, Site, Subject};

/// Clearing a larger variable could cost more than the shader's own work.
const MOST_ZEROED_FLOATS: u32 = 64;

impl Stage<'_> {
    pub(super) fn check_stored_value(&self, at: usize, access: &Access, value: Id) -> Result<()> {
        if self.shader.is_in_buffer(&access.path) {
            if self.shader.float_count(access.path.target) > MOST_STORED_FLOATS {
                let why = format_args!("it stores more than {MOST_STORED_FLOATS} floats in one assignment");
                return Err(self.shader.refuse(at, why));
            }
            self.check_stored_floats(access, value);
        }
        Ok(())
    }

    pub(super) fn check_stored_floats(&self, access: &Access, value: Id) {
        if self.options.origins && self.shader.has_floats(access.path.target) {
            self.check_stored_tags(access, value);
        } else if let Some(has_nan) = self.any_stored_float(access, value, &[Op::IsNan]) {
            let details = [Detail::None, Detail::None, self.landing(access), Detail::None];
            self.note(access.site(Check::Nan), self.code.both(access.is_within, has_nan), details);
        }
    }

    /// The zero that a variable without an initial value is to start at. A compiler may take a float that was never
    /// set for a NaN where it is tested, and for zero where it is stored.
    fn initial_zero(&self, variable: &Instruction) -> Option<Id> {
        let &[_, id, _] = &variable.operands[..] else { return None };
        let ty = self.shader.local_pointee(id)?;
        let has_few_floats = (1..=MOST_ZEROED_FLOATS).contains(&self.shader.float_count(ty));
        (has_few_floats && !self.shader.has_references(ty)).then(|| self.code.null(ty))
    }

    /// A function's variable, with its initial zero if it gets one.
    pub(super) fn starting_at_zero(&self, variable: &Instruction) -> Instruction {
        let mut zeroed = variable.clone();
        zeroed.operands.extend(self.initial_zero(variable));
        zeroed
    }

    /// Zeroes the variables outside functions. It is written at the start of the entry point.
    pub(super) fn zero_globals(&self) {
        let globals = self.shader.module.instructions.iter().take_while(|it| !it.is(Op::Function));
        for variable in globals.filter(|it| it.is(Op::Variable)) {
            if let Some(zero) = self.initial_zero(variable) {
                self.code.act(Op::Store, &[variable.operands[1], zero]);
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
