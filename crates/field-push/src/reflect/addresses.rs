//! Finds the pairs of specialization constants through which instruments and slots get an address.

use std::collections::HashMap;

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, Decoration, Op};

use field_spirv::analysis::{Parsed, word};

/// Signs of an address that cannot be given by the names of its constants.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LostAddresses {
    /// The first `constant_id` of each pair that has no names, but is declared and used as an address is.
    pub unnamed: Vec<u32>,
    /// The instruments whose constants an optimiser has fixed at zero.
    pub frozen: Vec<String>,
}

impl LostAddresses {
    pub(super) fn new(module: &Parsed) -> Self {
        let addresses = [Operand::Capability(Capability::PhysicalStorageBufferAddresses)];
        if !module.all(Op::Capability).any(|it| it.operands == addresses) {
            return Self::default();
        }
        let zeros = |op| module.all(op).filter(|it| word(it, 0) == Some(0)).filter_map(|it| it.result_id);
        let blank: HashMap<u32, u32> = zeros(Op::SpecConstant)
            .filter(|&id| module.name((id, None)).is_empty())
            .filter_map(|id| Some((id, module.decoration((id, None), Decoration::SpecId)?)))
            .collect();
        let pairs = module.all(Op::SpecConstantComposite).chain(module.all(Op::CompositeConstruct));
        let unnamed = pairs.filter(|pair| pair.operands.len() == 2).filter_map(|pair| {
            let (&low, &high) = (blank.get(&word(pair, 0)?)?, blank.get(&word(pair, 1)?)?);
            (low.checked_add(1) == Some(high)).then_some(low)
        });
        let frozen = zeros(Op::Constant).filter_map(|id| module.name((id, None)).strip_suffix("_addressLow"));
        Self { unnamed: unnamed.collect(), frozen: frozen.map(str::to_owned).collect() }
    }
}
