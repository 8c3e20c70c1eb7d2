//! Gives specialization constants of any type their values, by name or by id.
//!
//! A value becomes the constant's default in the module itself, so every later reader and the driver see the same.

use std::fmt;

use field_diagnostic::suggest;
use spirv::{Decoration, Op};

use crate::{Diagnostic, Id, Instruction, Module, Result, nearest_half};

/// A value for a specialization constant. It is converted to the constant's type, if that can hold it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ConstantValue {
    /// For a `bool`.
    Bool(bool),
    /// For an integer or a float. 0 and 1 fit a `bool` too.
    Whole(i128),
    /// For a float.
    Real(f64),
}

/// The type of a specialization constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstantType {
    /// True or false.
    Bool,
    /// A signed integer of this many bits.
    Int(u32),
    /// An unsigned one.
    Uint(u32),
    /// A float of this many bits.
    Float(u32),
}

/// A specialization constant that a shader declares, or an override in WGSL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constant {
    /// It is empty for one such as `local_size_x_id`.
    pub name: String,
    /// An override need not have one.
    pub id: Option<u32>,
    /// Its type.
    pub ty: ConstantType,
    /// Only an override can lack a default.
    pub has_default: bool,
}

/// Values for constants, each under a name or under an id in decimal.
#[derive(Clone, Debug, Default)]
pub struct Specialization(Vec<(String, ConstantValue)>);

impl Specialization {
    /// Sets a constant. Giving a key again replaces its value.
    pub fn set(&mut self, key: impl ToString, value: impl Into<ConstantValue>) {
        let key = key.to_string();
        self.0.retain(|(known, _)| *known != key);
        self.0.push((key, value.into()));
    }

    /// Fails unless each key is one of these constants.
    pub fn check_keys(&self, declared: &[Constant]) -> Result<()> {
        let unknown =
            self.0.iter().find(|(key, _)| !declared.iter().any(|constant| constant.answers_to(key)));
        let Some((key, _)) = unknown else { return Ok(()) };
        let keys: Vec<_> = declared.iter().map(Constant::key).collect();
        let advice = suggest(key, keys.iter().map(String::as_str));
        Err(Diagnostic::error(format_args!("it has no specialization constant `{key}`{advice}")))
    }

    /// The value that one of the `declared` constants is given, if its type can hold that.
    pub fn value_of(&self, constant: &Constant, declared: &[Constant]) -> Result<Option<ConstantValue>> {
        // A local size and a named constant can share an id.
        let is_same =
            |other: &&Constant| *other == constant || (other.id.is_some() && other.id == constant.id);
        let mut given =
            self.0.iter().filter(|(key, _)| declared.iter().filter(is_same).any(|it| it.answers_to(key)));
        match (given.next(), given.next()) {
            (Some((one, _)), Some((other, _))) => Err(Diagnostic::error(format_args!(
                "`{one}` and `{other}` are the same constant; set it once"
            ))),
            (Some((key, value)), None) if value.bits_as(constant.ty).is_none() => Err(Diagnostic::error(
                format_args!("the constant `{key}` is {}, which cannot hold {value}", constant.ty),
            )),
            (given, _) => Ok(given.map(|&(_, value)| value)),
        }
    }

    /// Sets those of the constants that the module has.
    pub fn apply(&self, module: &mut Module) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let (indices, declared): (Vec<_>, Vec<_>) = module.placed_constants().into_iter().unzip();
        for (index, constant) in indices.into_iter().zip(&declared) {
            let Some(bits) = self.value_of(constant, &declared)?.and_then(|it| it.bits_as(constant.ty))
            else {
                continue;
            };
            let (instruction, [low, high]) =
                (&mut module.instructions[index], [bits as u32, (bits >> 32) as u32]);
            let (op, words): (_, &[u32]) = match constant.ty {
                ConstantType::Bool if bits == 0 => (Op::SpecConstantFalse, &[]),
                ConstantType::Bool => (Op::SpecConstantTrue, &[]),
                ConstantType::Int(64) | ConstantType::Uint(64) | ConstantType::Float(64) => {
                    (Op::SpecConstant, &[low, high])
                }
                _ => (Op::SpecConstant, &[low]),
            };
            *instruction = Instruction::new(op, &[&instruction.operands[..2], words].concat());
        }
        Ok(())
    }
}

impl Constant {
    /// What sets it: its name, or else its id.
    pub fn key(&self) -> String {
        self.id.filter(|_| self.name.is_empty()).map_or_else(|| self.name.clone(), |id| id.to_string())
    }

    fn answers_to(&self, key: &str) -> bool {
        key.parse().map_or(!key.is_empty() && key == self.name, |id| self.id == Some(id))
    }
}

impl ConstantValue {
    /// The number that a constant of this type holds for it, which is rounded once.
    #[doc(hidden)]
    pub fn held_as(self, ty: ConstantType) -> f64 {
        match (self, ty) {
            (Self::Bool(flag), _) => flag.into(),
            (Self::Whole(whole), ConstantType::Float(32)) => (whole as f32).into(),
            (Self::Whole(whole), _) => whole as f64,
            (Self::Real(real), ConstantType::Float(16)) => nearest_half(real).into(),
            (Self::Real(real), ConstantType::Float(32)) => (real as f32).into(),
            (Self::Real(real), _) => real,
        }
    }

    /// A narrow signed integer is extended, as SPIR-V asks.
    fn bits_as(self, ty: ConstantType) -> Option<u64> {
        let fitting =
            |whole: i128, range: std::ops::Range<i128>| range.contains(&whole).then_some(whole as u64);
        match (self, ty) {
            (Self::Bool(flag), ConstantType::Bool) => Some(flag.into()),
            (Self::Whole(whole), ConstantType::Bool) => fitting(whole, 0..2),
            (Self::Whole(whole), ConstantType::Int(bits)) => {
                fitting(whole, -(1 << (bits - 1))..1 << (bits - 1))
            }
            (Self::Whole(whole), ConstantType::Uint(bits)) => fitting(whole, 0..1 << bits),
            (Self::Whole(_), ConstantType::Float(_)) => Self::Real(self.held_as(ty)).bits_as(ty),
            (Self::Real(real), ConstantType::Float(bits)) => {
                let (held, pattern) = match bits {
                    16 => (nearest_half(real).to_f64(), nearest_half(real).to_bits().into()),
                    32 => (f64::from(real as f32), (real as f32).to_bits().into()),
                    _ => (real, real.to_bits()),
                };
                (held.is_finite() == real.is_finite() && (held == 0.0) == (real == 0.0)).then_some(pattern)
            }
            _ => None,
        }
    }
}

impl Module {
    /// Its specialization constants.
    pub fn constants(&self) -> Vec<Constant> {
        self.placed_constants().into_iter().map(|(_, constant)| constant).collect()
    }

    /// Each with the index of its instruction.
    fn placed_constants(&self) -> Vec<(usize, Constant)> {
        let ids: Vec<(Id, u32)> = self.decorated(Decoration::SpecId).collect();
        let constant = |(index, instruction): (usize, &Instruction)| {
            let (Some(Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse), &[ty, id, ..]) =
                instruction.parts()
            else {
                return None;
            };
            let (name, ty) = (self.name(id).unwrap_or_default(), self.constant_type(ty)?);
            let id = Some(ids.iter().find(|(decorated, _)| *decorated == id)?.1);
            Some((index, Constant { name, id, ty, has_default: true }))
        };
        self.declarations().iter().enumerate().filter_map(constant).collect()
    }

    fn constant_type(&self, ty: Id) -> Option<ConstantType> {
        self.declarations().iter().find_map(|instruction| match instruction.parts() {
            (Some(Op::TypeBool), &[id]) if id == ty => Some(ConstantType::Bool),
            (Some(Op::TypeInt), &[id, bits @ 1..=64, 0]) if id == ty => Some(ConstantType::Uint(bits)),
            (Some(Op::TypeInt), &[id, bits @ 1..=64, _]) if id == ty => Some(ConstantType::Int(bits)),
            (Some(Op::TypeFloat), &[id, bits]) if id == ty => Some(ConstantType::Float(bits)),
            _ => None,
        })
    }
}

macro_rules! values_from {
    ($($variant:ident: $($rust:ty)*;)*) => {$($(
        impl From<$rust> for ConstantValue {
            fn from(value: $rust) -> Self {
                Self::$variant(value.into())
            }
        }
    )*)*};
}

values_from! {
    Bool: bool;
    Whole: i8 u8 i16 u16 i32 u32 i64 u64;
    Real: half::f16 f32 f64;
}

/// Checkpoints store and compare this text, so it must not change.
impl fmt::Display for ConstantValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(flag) => write!(f, "{flag}"),
            Self::Whole(whole) => write!(f, "{whole}"),
            Self::Real(real) => write!(f, "{real:?}"),
        }
    }
}

impl fmt::Display for ConstantType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("a bool"),
            Self::Int(bits) => write!(f, "an integer of {bits} bits"),
            Self::Uint(bits) => write!(f, "an unsigned integer of {bits} bits"),
            Self::Float(bits) => write!(f, "a float of {bits} bits"),
        }
    }
}
