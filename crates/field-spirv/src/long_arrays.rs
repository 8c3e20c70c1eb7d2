//! An array can list more elements than one instruction holds. glslang writes it all the same, with a word count that
//! has wrapped, so what follows would only look damaged.

use std::collections::HashMap;

use spirv::Op;

use crate::{Diagnostic, Id, Result};

/// An instruction has up to 65,535 words, and one that lists elements spends three on other things.
const MOST_LISTED: u32 = 0xffff - 3;

#[derive(Default)]
pub(super) struct Lengths {
    long_constants: HashMap<Id, u32>,
    long_arrays: HashMap<Id, u32>,
}

impl Lengths {
    /// Looks at the instruction that `words` start with.
    pub(super) fn check(&mut self, words: &[u32]) -> Result<()> {
        match (Op::from_u32(words[0] & 0xffff), &words[1..]) {
            (Some(Op::Constant), &[_, id, value, ..]) if value > MOST_LISTED => {
                self.long_constants.insert(id, value);
            }
            (Some(Op::TypeArray), &[id, _, length, ..]) => {
                self.long_arrays.extend(self.long_constants.get(&length).map(|&len| (id, len)));
            }
            (Some(Op::ConstantComposite | Op::SpecConstantComposite | Op::CompositeConstruct), [ty, ..]) => {
                if let Some(len) = self.long_arrays.get(ty) {
                    return Err(Diagnostic::error(format_args!(
                        "an array is written out with {len} elements, but SPIR-V can list at most \
                         {MOST_LISTED}; put the table in a buffer"
                    )));
                }
            }
            _ => {}
        }
        Ok(())
    }
}
