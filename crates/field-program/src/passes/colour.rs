//! Completes a fragment shader's colour. Vulkan leaves the channels that a shader does not write undefined, and
//! blends with them all the same.

use field_spirv::spirv::{Decoration, ExecutionModel, StorageClass};
use field_spirv::{Diagnostic, Id, Instruction, Module, Op, Result, Rewrite, invalid};

const ALPHA: u32 = 3;

/// An output variable that holds some of the colour's channels.
struct ColourOutput {
    variable: u32,
    ty: u32,
    /// The type of one channel.
    float: u32,
    channels: std::ops::Range<u32>,
    /// Whether it is a float or a vector, and not an array or a struct of one.
    is_plain: bool,
}

/// Makes every channel of a fragment shader's colour start at 0, but for an alpha that the shader never writes, which
/// is 1. A shader that writes no colour at all is left as it is.
#[derive(Clone, Copy, Debug)]
pub struct CompleteColour;

impl CompleteColour {
    /// Whether this is a fragment shader that writes any channel of the colour at location 0.
    pub fn is_written_by(module: &Module) -> bool {
        outputs(module).iter().any(|output| (0..=ALPHA).any(|channel| output.may_write(module, channel)))
    }
}

impl Rewrite for CompleteColour {
    fn rewrite(&self, module: &mut Module, _: &mut Vec<Diagnostic>) -> Result<()> {
        if !Self::is_written_by(module) {
            return Ok(());
        }
        let outputs = outputs(module);
        let float = outputs[0].float;
        let is_half = module.all(Op::TypeFloat).any(|declared| declared == [float, 16]);
        let one = if is_half { u32::from(field_push::half::f16::ONE.to_bits()) } else { 1_f32.to_bits() };
        let alpha = if outputs.iter().any(|output| output.may_write(module, ALPHA)) { 0 } else { one };
        let starts = [0, 0, 0, alpha].map(|bits| module.declare_value(Op::Constant, float, &[bits]));

        let mut stores = Vec::new();
        for ColourOutput { variable, ty, channels, .. } in outputs.iter().filter(|output| output.is_plain) {
            let start = match starts[channels.start as usize..channels.end as usize] {
                [only] => only,
                ref several => module.declare_value(Op::ConstantComposite, *ty, several),
            };
            stores.push(Instruction::new(Op::Store, &[*variable, start]));
        }
        for channel in (0..=ALPHA).filter(|channel| !outputs.iter().any(|it| it.channels.contains(channel))) {
            let variable = declare_output(module, float, channel)?;
            stores.push(Instruction::new(Op::Store, &[variable, starts[channel as usize]]));
        }
        let start = start_of_main(module)?;
        module.instructions.splice(start..start, stores);
        Ok(())
    }
}

fn outputs(module: &Module) -> Vec<ColourOutput> {
    let entry = module.entry_point().ok().filter(|entry| entry.model == Some(ExecutionModel::Fragment));
    entry
        .into_iter()
        .flat_map(|entry| entry.interface)
        .filter_map(|variable| ColourOutput::new(module, variable))
        .collect()
}

fn declare_output(module: &mut Module, float: Id, channel: u32) -> Result<Id> {
    let pointer = module.type_id(Op::TypePointer, &[StorageClass::Output as u32, float]);
    let variable = module.declare_value(Op::Variable, pointer, &[StorageClass::Output as u32]);
    let decorate =
        |(decoration, number)| Instruction::new(Op::Decorate, &[variable, decoration as u32, number]);
    module.declare_all([(Decoration::Location, 0), (Decoration::Component, channel)].map(decorate));
    module.list_in_interface(variable, true).map(|()| variable)
}

/// The index after the variables that the entry point starts with.
fn start_of_main(module: &Module) -> Result<usize> {
    let main = module.function(module.entry_point()?.function);
    let last = |op| main.clone()?.instructions.rfind(|&index| module.instructions[index].is(op));
    let first_label =
        main.clone().and_then(|mut main| main.instructions.find(|&at| module.instructions[at].is(Op::Label)));
    Ok(last(Op::Variable).or(first_label).ok_or_else(|| invalid("its entry point has no body"))? + 1)
}

impl ColourOutput {
    fn new(module: &Module, variable: u32) -> Option<Self> {
        let decoration = |kind: Decoration| {
            let found = module.all(Op::Decorate).find(|it| it.starts_with(&[variable, kind as u32]));
            found.and_then(|it| it.get(2).copied())
        };
        let type_of = |op: Op, id| module.all(op).find(|it| it.first() == Some(&id));
        let &[pointer, _, class, ..] = module.all(Op::Variable).find(|it| it.get(1) == Some(&variable))?
        else {
            return None;
        };
        // An output with an index of 1 is only a blend factor.
        let is_colour =
            decoration(Decoration::Location) == Some(0) && decoration(Decoration::Index) != Some(1);
        if class != StorageClass::Output as u32 || !is_colour {
            return None;
        }
        let ty = *type_of(Op::TypePointer, pointer)?.get(2)?;
        let mut inner = ty;
        while let Some(wrapper) = type_of(Op::TypeArray, inner).or_else(|| type_of(Op::TypeStruct, inner)) {
            inner = *wrapper.get(1)?;
        }
        let (float, len) = type_of(Op::TypeVector, inner).map_or((inner, 1), |vector| (vector[1], vector[2]));
        let first = decoration(Decoration::Component).unwrap_or(0);
        let end = first.checked_add(len).filter(|&end| end <= ALPHA + 1)?;
        Some(Self { variable, ty, float, channels: first..end, is_plain: inner == ty })
    }

    /// Whether any instruction could write this channel through it.
    fn may_write(&self, module: &Module, channel: u32) -> bool {
        let is_other = |index: u32| {
            let constant =
                module.all(Op::Constant).find(|constant| constant.len() > 2 && constant[1] == index);
            self.is_plain && constant.is_some_and(|constant| constant[2] != channel - self.channels.start)
        };
        let writes = |it: &Instruction| match it.parts() {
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
