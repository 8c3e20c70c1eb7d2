//! Completes a fragment shader's colour. Vulkan leaves the channels that a shader does not write undefined, and
//! blends with them all the same.

use field_core::spirv::{Instruction, Module, string};
use rspirv::spirv::{Decoration, Op, StorageClass};

const ALPHA: u32 = 3;

/// An output variable that holds some of the colour's channels.
struct Output {
    variable: u32,
    ty: u32,
    /// The type of one channel.
    float: u32,
    channels: std::ops::Range<u32>,
    /// Whether it is a float or a vector, and not an array or a struct of one.
    is_plain: bool,
}

/// Makes every channel start at 0, but for an alpha that the shader never writes, which is 1. Returns false, and
/// changes nothing, if the shader writes no colour at all.
///
/// The words are valid, and their outputs have passed `linkage::check`.
pub(crate) fn complete(words: &mut Vec<u32>, entry_point: &str) -> bool {
    let Some(mut module) = Module::new(words) else { return true };
    let name = string(entry_point);
    let is_entry =
        |it: &Instruction| it.opcode == Op::EntryPoint as u32 && it.operands[2..].starts_with(&name);
    let Some(entry) = module.instructions.iter().position(is_entry) else { return true };
    let interface = &module.instructions[entry].operands[2 + name.len()..];
    let outputs: Vec<_> = interface.iter().filter_map(|&variable| Output::new(&module, variable)).collect();
    let is_written = |channel| outputs.iter().any(|output| output.may_write(&module, channel));
    if !(0..=ALPHA).any(is_written) {
        return false;
    }

    let float = outputs[0].float;
    let is_half = module.all(Op::TypeFloat as u32).any(|declared| declared == [float, 16]);
    let one = if is_half { u32::from(field_push::half::f16::ONE.to_bits()) } else { 1_f32.to_bits() };
    let alpha = if is_written(ALPHA) { 0 } else { one };
    let mut additions = Additions::default();
    let starts = [0, 0, 0, alpha].map(|bits| additions.value(&mut module, Op::Constant, float, &[bits]));
    for Output { variable, ty, channels, .. } in outputs.iter().filter(|output| output.is_plain) {
        let start = match starts[channels.start as usize..channels.end as usize] {
            [only] => only,
            ref several => additions.value(&mut module, Op::ConstantComposite, *ty, several),
        };
        additions.stores.push(instruction(Op::Store, &[*variable, start]));
    }
    for channel in
        (0..=ALPHA).filter(|channel| !outputs.iter().any(|output| output.channels.contains(channel)))
    {
        let (pointer, class) = (module.fresh_id(), StorageClass::Output as u32);
        additions.declarations.push(instruction(Op::TypePointer, &[pointer, class, float]));
        let variable = additions.value(&mut module, Op::Variable, pointer, &[class]);
        for (decoration, number) in [(Decoration::Location, 0), (Decoration::Component, channel)] {
            module.declare(
                Op::Decorate as u32,
                instruction(Op::Decorate, &[variable, decoration as u32, number]),
            );
        }
        module.instructions[entry].operands.push(variable);
        additions.stores.push(instruction(Op::Store, &[variable, starts[channel as usize]]));
    }
    let main = module.instructions[entry].operands[1];
    additions.insert(&mut module.instructions, main);
    *words = module.words();
    true
}

impl Output {
    fn new(module: &Module, variable: u32) -> Option<Self> {
        let decoration = |kind: Decoration| {
            let found = module.all(Op::Decorate as u32).find(|it| it.starts_with(&[variable, kind as u32]));
            found.and_then(|it| it.get(2).copied())
        };
        let type_of = |op: Op, id| module.all(op as u32).find(|it| it[0] == id);
        let &[pointer, _, class, ..] = module.all(Op::Variable as u32).find(|it| it[1] == variable)? else {
            return None;
        };
        // An output with an index of 1 is only a blend factor.
        let is_colour =
            decoration(Decoration::Location) == Some(0) && decoration(Decoration::Index) != Some(1);
        if class != StorageClass::Output as u32 || !is_colour {
            return None;
        }
        let ty = type_of(Op::TypePointer, pointer)?[2];
        let mut inner = ty;
        while let Some(wrapper) = type_of(Op::TypeArray, inner).or_else(|| type_of(Op::TypeStruct, inner)) {
            inner = *wrapper.get(1)?;
        }
        let (float, len) = type_of(Op::TypeVector, inner).map_or((inner, 1), |vector| (vector[1], vector[2]));
        let first = decoration(Decoration::Component).unwrap_or(0);
        Some(Self { variable, ty, float, channels: first..first + len, is_plain: inner == ty })
    }

    /// Whether any instruction could write this channel through it.
    fn may_write(&self, module: &Module, channel: u32) -> bool {
        let is_other = |index: u32| {
            let constant = module.all(Op::Constant as u32).find(|constant| constant[1] == index);
            self.is_plain && constant.is_some_and(|constant| constant[2] != channel - self.channels.start)
        };
        let writes = |it: &Instruction| match (Op::from_u32(it.opcode), &it.operands[..]) {
            (Some(Op::Store | Op::CopyMemory), &[target, ..]) => target == self.variable,
            (Some(Op::AccessChain | Op::InBoundsAccessChain), &[_, _, base, ref indices @ ..]) => {
                base == self.variable && !indices.first().is_some_and(|&index| is_other(index))
            }
            (Some(Op::ExtInst), [_, _, _, _, arguments @ ..])
            | (Some(Op::FunctionCall | Op::CopyObject), arguments) => arguments.contains(&self.variable),
            _ => false,
        };
        self.channels.contains(&channel) && module.instructions.iter().any(writes)
    }
}

#[derive(Default)]
struct Additions {
    declarations: Vec<Instruction>,
    stores: Vec<Instruction>,
}

impl Additions {
    /// Declares a constant or a variable, and returns its id.
    fn value(&mut self, module: &mut Module, op: Op, ty: u32, operands: &[u32]) -> u32 {
        let id = module.fresh_id();
        self.declarations.push(instruction(op, &[&[ty, id], operands].concat()));
        id
    }

    /// The declarations go before the first function, and the stores after the variables that `main` starts with.
    fn insert(self, code: &mut Vec<Instruction>, main: u32) {
        let is = |it: &Instruction, op: Op| it.opcode == op as u32;
        let start = code.iter().take_while(|it| !(is(it, Op::Function) && it.operands[1] == main)).count();
        let body = code[start..].iter().take_while(|it| !is(it, Op::FunctionEnd)).enumerate();
        let label = body.clone().find(|(_, it)| is(it, Op::Label));
        let last_variable = body.filter(|(_, it)| is(it, Op::Variable)).last();
        let Some((offset, _)) = last_variable.or(label) else { return };
        let after = start + offset + 1;
        code.splice(after..after, self.stores);
        let first_function = code.iter().take_while(|it| !is(it, Op::Function)).count();
        code.splice(first_function..first_function, self.declarations);
    }
}

fn instruction(op: Op, operands: &[u32]) -> Instruction {
    Instruction::new(op as u32, operands)
}
