//! Gives each of a pipeline's descriptors a binding of its own.
//!
//! OpenGL numbers buffers, uniform blocks, images and samplers apart, and a compiler numbers what has no number stage by
//! stage. Everything is bound by name, so whichever comes later can simply move.

use std::collections::HashMap;

use field_push::UniformBlock;
use field_spirv::spirv::Decoration;
use field_spirv::{Id, Module, Op};

/// A descriptor that is found in an earlier stage under the same name gets the place that it has there.
pub fn separate_bindings(stages: &mut [Module]) {
    let declared: Vec<Vec<Declared>> = stages.iter().map(descriptors).collect();
    let mut last = declared.iter().flatten().map(|it| it.place.1).max().unwrap_or(0);
    let mut earlier = Vec::<(&Declared, Place)>::new();
    for (module, declared) in stages.iter_mut().zip(&declared) {
        let (of_other_stages, mut moved) = (earlier.len(), HashMap::new());
        for new in declared {
            let same =
                earlier[..of_other_stages].iter().find(|(old, _)| old.is_same(new)).map(|&(_, place)| place);
            let place = same.unwrap_or_else(|| match earlier.iter().any(|&(_, place)| place == new.place) {
                true => {
                    last = last.saturating_add(1);
                    (new.place.0, last)
                }
                false => new.place,
            });
            earlier.push((new, place));
            moved.insert(new.variable, place);
        }
        for decoration in module.instructions.iter_mut().filter(|it| it.is(Op::Decorate)) {
            let [variable, kind, number] = &mut decoration.operands[..] else { continue };
            match (moved.get(variable), Decoration::from_u32(*kind)) {
                (Some(&(set, _)), Some(Decoration::DescriptorSet)) => *number = set,
                (Some(&(_, binding)), Some(Decoration::Binding)) => *number = binding,
                _ => {}
            }
        }
    }
}

/// A set and a binding.
type Place = (u32, u32);

struct Declared {
    variable: Id,
    /// The variable's, or else its block's. It is empty in stripped code.
    name: String,
    place: Place,
}

impl Declared {
    fn is_same(&self, other: &Self) -> bool {
        self.name == other.name
            && self.name != UniformBlock::LOOSE
            && (!self.name.is_empty() || self.place == other.place)
    }
}

fn descriptors(module: &Module) -> Vec<Declared> {
    let sets: HashMap<Id, u32> = module.decorated(Decoration::DescriptorSet).collect();
    let block_name = |variable: Id| {
        let pointer = *module.all(Op::Variable).find(|it| it.get(1) == Some(&variable))?.first()?;
        module.name(*module.all(Op::TypePointer).find(|it| it.first() == Some(&pointer))?.get(2)?)
    };
    let declared = |(variable, binding)| Declared {
        variable,
        name: module
            .name(variable)
            .filter(|name| !name.is_empty())
            .or_else(|| block_name(variable))
            .unwrap_or_default(),
        place: (sets.get(&variable).copied().unwrap_or(0), binding),
    };
    module.decorated(Decoration::Binding).map(declared).collect()
}
