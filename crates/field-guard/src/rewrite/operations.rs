//! What kind of thing an instruction does to floats, and what a user calls it.

use field_spirv::spirv::GlslStd450Op as Glsl;
use field_spirv::{Function, Id, Op};

use super::shader::Shader;

/// The start of the names of the functions that StackSL's words call.
const WORD_PREFIX: &str = "stacksl_";

pub(super) enum Making<'a> {
    /// It rearranges the floats of its operands in this range, and leaves them as they are.
    Moved(Op, &'a [u32], std::ops::Range<usize>),
    Computed {
        name: String,
        operands: &'a [Id],
        is_by_lane: bool,
    },
    /// It comes from outside the invocation's arithmetic, under this name.
    Fetched(String),
    Constant,
}

impl<'a> Making<'a> {
    /// The values that its floats may come from.
    pub(super) fn inputs(&self) -> &'a [Id] {
        match *self {
            Self::Moved(_, operands, ref moved) => &operands[moved.clone()],
            Self::Computed { operands, .. } => operands,
            Self::Fetched(_) | Self::Constant => &[],
        }
    }
}

impl Shader<'_> {
    pub(super) fn making(&self, value: Id) -> Making<'_> {
        // Only in a damaged module can a value be made from itself.
        let making = self.making_as_written(value);
        if making.inputs().iter().all(|&input| self.comes_before(input, value)) {
            making
        } else {
            Making::Constant
        }
    }

    fn making_as_written(&self, value: Id) -> Making<'_> {
        let Some((op, operands)) = self.definition(value) else { return Making::Constant };
        let computed = |name: &str, is_by_lane| Making::Computed { name: name.into(), operands, is_by_lane };
        match op {
            Op::CopyObject | Op::CopyLogical | Op::CompositeExtract | Op::VectorExtractDynamic => {
                Making::Moved(op, operands, 0..1)
            }
            Op::CompositeInsert | Op::VectorShuffle | Op::VectorInsertDynamic => {
                Making::Moved(op, operands, 0..2)
            }
            Op::CompositeConstruct => Making::Moved(op, operands, 0..operands.len()),
            Op::Select => Making::Moved(op, operands, 1..3),
            Op::FAdd => computed("+", true),
            Op::FSub | Op::FNegate => computed("-", true),
            Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => computed("*", true),
            Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix => computed("*", false),
            Op::FDiv => computed("/", true),
            Op::FMod | Op::FRem => computed("mod", true),
            Op::FConvert | Op::QuantizeToF16 => computed("conversion", true),
            Op::Dot => computed("dot", false),
            Op::OuterProduct => computed("outerProduct", false),
            Op::Transpose => computed("transpose", false),
            Op::FunctionCall => {
                let name = self.parsed.function_name(operands[0]);
                let name = name
                    .strip_prefix(WORD_PREFIX)
                    .map_or(name, |word| if word == "div" { "/" } else { word });
                Making::Computed { name: name.into(), operands: &operands[1..], is_by_lane: false }
            }
            Op::ExtInst => match Glsl::from_u32(operands[1])
                .filter(|_| self.text(operands[0]) == "GLSL.std.450")
            {
                Some(function) if operands.get(2).is_some_and(|&it| self.has_floats(self.type_of(it))) => {
                    Making::Computed {
                        name: glsl_name(function),
                        operands: &operands[2..],
                        is_by_lane: is_by_lane(function),
                    }
                }
                function => Making::Fetched(function.map_or("extension".into(), glsl_name)),
            },
            Op::Load => match self.temporaries.source_of(value) {
                Some(whole @ [_]) => Making::Moved(Op::CopyObject, whole, 0..1),
                Some(part) => Making::Moved(Op::CompositeExtract, part, 0..1),
                None => Making::Fetched("load".into()),
            },
            Op::Bitcast => Making::Fetched("bit cast".into()),
            _ if (Op::ImageSampleImplicitLod as u32..=Op::ImageRead as u32).contains(&(op as u32)) => {
                Making::Fetched("load".into())
            }
            _ if op.is_constant() || op == Op::Undef => Making::Constant,
            _ => Making::Fetched(match format!("{op:?}").strip_prefix("GroupNonUniform") {
                Some(name) => format!("subgroup{}", name.strip_prefix('F').unwrap_or(name)),
                None => format!("Op{op:?}"),
            }),
        }
    }

    /// Whether a function counts as one operation, as its insides are not the user's text.
    pub(super) fn is_opaque(&self, function: &Function) -> bool {
        function.name().starts_with(WORD_PREFIX)
            || self.trust.has_function(function.id)
            || self.is_library(function)
    }
}

fn is_by_lane(function: Glsl) -> bool {
    use Glsl::*;
    let geometry = [Length, Distance, Cross, Normalize, FaceForward, Reflect, Refract];
    !geometry.contains(&function)
        && ![Determinant, MatrixInverse, ModfStruct, FrexpStruct].contains(&function)
}

fn glsl_name(function: Glsl) -> String {
    use Glsl::*;
    let name = format!("{function:?}");
    match function {
        FAbs | FSign | FMin | FMax | FClamp | FMix | NMin | NMax | NClamp => name[1..].to_lowercase(),
        InverseSqrt | SmoothStep | FaceForward => name.to_lowercase(),
        Atan2 => "atan".into(),
        MatrixInverse => "inverse".into(),
        _ => name[..1].to_lowercase() + name[1..].trim_end_matches("Struct"),
    }
}
