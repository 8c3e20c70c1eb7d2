//! The passes over SPIR-V. They need no device.
//!
//! `walk` copies each function of a `shader` into new code, and has `bounds`, `images`, `nans`, `origins`, `races`, `prints` and
//! `loops` add their checks. A check only takes `notes`, in registers, which are reported when the invocation ends, at
//! its `exit`. Last, `parameters` decides how the lengths arrive, `inline` shortens the driver's work, and `samplers`
//! mends what splitting a block has broken.

mod blocks;
mod bounds;
mod exit;
mod floats;
mod helpers;
mod images;
mod inline;
mod loops;
mod nans;
mod notes;
mod operations;
mod origins;
mod parameters;
mod path;
mod pointers;
mod prints;
mod races;
mod samplers;
mod shader;
mod temporaries;
mod trust;
mod used;
mod walk;

use std::cell::RefCell;

use field_spirv::code::Code;
use field_spirv::spirv::{Capability, ExecutionModel};
use field_spirv::{Diagnostic, Id, Instruction, Module, Op, Result};
pub(crate) use parameters::Delivery;

use self::notes::Notes;
use self::origins::Tags;
use self::pointers::Provenances;
use self::races::Watched;
use self::shader::Shader;
use crate::plan::{Check, Plan};

/// After an instrument's name, this names the first of the two constants that hold its address.
pub(crate) const ADDRESS_LOW: &str = "_addressLow";

/// With these, a pointer can be chosen at run time or handed to instructions whose reach we do not know.
const UNGUARDABLE: [Capability; 4] = [
    Capability::CooperativeMatrixKHR,
    Capability::CooperativeMatrixNV,
    Capability::CooperativeVectorNV,
    Capability::UntypedPointersKHR,
];

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options<'a> {
    pub(crate) origins: bool,
    pub(crate) races: bool,
    /// Such a driver may cut loops short, or run a load that no invocation reaches.
    pub(crate) is_on_cpu: bool,
    /// Whether a fragment's colour is stored, and not only shown.
    pub(crate) draws_into_image: bool,
    /// The first of the two constants that hold each instrument's address. Its code is not checked.
    pub(crate) instrument_ids: &'a [u32],
    pub(crate) constants: &'a [(u32, u32)],
}

/// A program's stages with their checks. They have yet to learn how their parameters arrive.
pub(crate) struct Draft {
    pub(crate) plan: Plan,
    stages: Vec<DraftStage>,
}

struct DraftStage {
    module: Module,
    model: Option<ExecutionModel>,
    /// Where its push block ends, with its padding.
    push_bytes: u32,
    /// The index of each parameter that it reads, with the function that is to return it.
    getters: Vec<(usize, Id)>,
}

/// One stage, while it is being rewritten.
struct Stage<'a> {
    shader: &'a Shader<'a>,
    code: Code,
    options: Options<'a>,
    provenances: Provenances,
    plan: RefCell<&'a mut Plan>,
    getters: RefCell<Vec<(usize, Id)>>,
    notes: RefCell<Notes>,
    tags: RefCell<Tags>,
    watched: Watched,
}

impl Draft {
    pub(crate) fn new(modules: &[&Module], options: Options<'_>) -> Result<Self> {
        let mut plan = Plan::default();
        let stages =
            modules.iter().map(|module| rewrite(module, options, &mut plan)).collect::<Result<_>>()?;
        Ok(Self { plan, stages })
    }

    /// The stages that have checks.
    pub(crate) fn checked_stages(&self) -> impl Iterator<Item = ExecutionModel> {
        self.stages.iter().filter(|stage| !stage.getters.is_empty()).filter_map(|stage| stage.model)
    }

    /// The first byte that no stage's push block has.
    pub(crate) fn push_bytes(&self) -> u32 {
        self.stages.iter().map(|stage| stage.push_bytes).max().unwrap_or(0)
    }

    /// Whether the parameters can be added to the stages' push blocks.
    pub(crate) fn can_push(&self) -> bool {
        self.stages.iter().all(|stage| stage.getters.is_empty() || parameters::can_push(&stage.module))
    }

    pub(crate) fn finish(self, delivery: Delivery) -> Result<(Plan, Vec<Vec<u32>>)> {
        let finish = |DraftStage { mut module, getters, .. }| {
            module.strip_lines();
            if !getters.is_empty() {
                module = parameters::deliver(module, &getters, delivery)?;
                let entry = module.entry_point()?.function;
                inline::inline_single_calls(&mut module, entry);
                samplers::rejoin(&mut module);
            }
            Ok(module.words())
        };
        Ok((self.plan, self.stages.into_iter().map(finish).collect::<Result<_>>()?))
    }
}

fn rewrite(module: &Module, options: Options<'_>, plan: &mut Plan) -> Result<DraftStage> {
    let has = |capability: &&Capability| module.all(Op::Capability).any(|it| it == [**capability as u32]);
    if let Some(capability) = UNGUARDABLE.iter().find(has) {
        return Err(refusal(format_args!("it has the capability {capability:?}")));
    } else if module.all(Op::EntryPoint).count() > 1 {
        return Err(refusal("it has more than one entry point"));
    }
    let shader = Shader::new(module, options)?;
    let (first_site, model, push_bytes) = (plan.sites.len(), shader.model, parameters::push_bytes(&shader));
    let mut stage = Stage {
        code: Code::new(helpers::splice(module, options, &shader)?),
        provenances: Provenances::new(&shader),
        notes: Notes::new(first_site).into(),
        shader: &shader,
        options,
        plan: plan.into(),
        getters: RefCell::default(),
        tags: RefCell::default(),
        watched: Watched::default(),
    };
    if options.races && shader.is_compute() {
        stage.watched = stage.find_written_memory()?;
    }
    stage.rewrite_functions()?;
    let (getters, plan) = (stage.getters.into_inner(), stage.plan.into_inner());
    if shader.is_fragment() {
        plan.fragment_sites = first_site..plan.sites.len();
    }
    // Without a parameter there is nothing to report, and so no check.
    if getters.is_empty() {
        return Ok(DraftStage { module: module.clone(), model, push_bytes, getters });
    }
    let mut module = stage.code.finish(&Vec::from_iter(shader.checked_functions().map(|it| it.id)))?;
    prints::remove_import(&mut module, &shader);
    if plan.sites[first_site..].iter().any(|site| matches!(site.check, Check::Texel { .. })) {
        module.declare(Instruction::new(Op::Capability, &[Capability::ImageQuery as u32]));
    }
    Ok(DraftStage { module, model, push_bytes, getters })
}

pub(crate) fn refusal(why: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format_args!("it cannot be guarded, because {why}"))
}
