//! A program with its checks, and the memory that they use.

mod recording;

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use field_core::{Device, Error, Result};
use field_memory::{Buffer, Mailbox, Memory};
use field_spirv::spirv::ExecutionModel;
use field_spirv::{Module, Place};

use crate::inbox::{Context, Inbox};
use crate::layout::{Header, MARK_WORDS, MOST_PRINTS, PRINT_COUNT_WORDS};
use crate::lines::Listing;
use crate::plan::Plan;
use crate::rewrite::{ADDRESS_LOW, Delivery, Draft, Options, refusal};
use crate::shadows::Range;
use crate::{Guard, Shaders, Texts};

/// The most that `vkCmdUpdateBuffer` takes.
const LARGEST_UPDATE: usize = 65_536;

/// Shaders with their checks, for a pipeline that you make yourself. Keep it as long as you record that pipeline.
pub struct GuardedProgram {
    guard: Guard,
    plan: Arc<Plan>,
    listing: Arc<Listing>,
    stages: Vec<Vec<u32>>,
    /// The shaders' own push constants, and then the parameters if they fit.
    push: Vec<u8>,
    own_push_bytes: usize,
    /// `None` if the shaders have nothing that could fail.
    state: Option<Buffer<u32>>,
    log: Option<Buffer<u32>>,
    inbox: Option<u64>,
    /// For its first inbox, so that the first step allocates nothing.
    first_mailbox: Option<Mailbox>,
    /// What the state holds before its marks, and what it is to hold.
    written: Vec<u32>,
    wanted: Vec<u32>,
    /// These are kept so that a pass allocates nothing.
    sources: Vec<Range>,
    context: Context,
    last_step: Option<u64>,
}

impl GuardedProgram {
    pub(crate) fn new(guard: &Guard, shaders: Shaders<'_>) -> Result<Self> {
        let (Shaders { name, stages, constants, texts, draws_into_image }, memory) =
            (shaders, &guard.0.memory);
        let (settings, device) = (guard.0.settings, memory.device());
        let instrument_ids = match &constants {
            Some(constants) => instrument_ids(memory, constants),
            None => instrument_ids_by_name(&stages),
        };
        let options = Options {
            origins: settings.origins,
            races: settings.races,
            is_on_cpu: device.properties().is_cpu(),
            draws_into_image,
            instrument_ids: &instrument_ids,
            constants: constants.as_deref().unwrap_or_default(),
        };
        let named = |why| Error::Shader(Error::from(why).to_diagnostics(&name));
        let draft =
            Draft::new(&Vec::from_iter(stages.iter().map(|stage| &**stage)), options).map_err(named)?;
        check_fit(&draft, device).map_err(named)?;

        let (plan, own_push_bytes) = (&draft.plan, draft.push_bytes() as usize);
        let buffer = |name, words| memory.buffer(name).private().zero_init(words);
        let state_words = size_of::<Header>() / 4 + plan.parameters.len() + MARK_WORDS * plan.sites.len();
        let state = (!plan.parameters.is_empty()).then(|| buffer("guard state", state_words)).transpose()?;
        let log_words = PRINT_COUNT_WORDS + MOST_PRINTS * plan.print_words();
        let log = (!plan.formats.is_empty()).then(|| buffer("guard prints", log_words)).transpose()?;

        let first_mailbox = state.as_ref().map(|_| Inbox::mailbox(memory, plan)).transpose()?;

        let with_parameters = own_push_bytes + 4 * plan.parameters.len();
        let fits = draft.can_push()
            && with_parameters <= device.properties().limits.max_push_constants_size as usize;
        let (delivery, push_bytes) = match &state {
            Some(state) if !fits => (Delivery::Memory { state: state.address() }, own_push_bytes),
            _ => (Delivery::Push { offset: own_push_bytes as u32 }, with_parameters),
        };
        let (plan, stages) = draft.finish(delivery).map_err(named)?;
        Ok(Self {
            guard: guard.clone(),
            plan: plan.into(),
            listing: Listing { program: name, texts, moved: HashMap::new() }.into(),
            stages,
            push: vec![0; push_bytes],
            own_push_bytes,
            state,
            log,
            inbox: None,
            first_mailbox,
            written: Vec::new(),
            wanted: Vec::new(),
            sources: Vec::new(),
            context: Context::default(),
            last_step: None,
        })
    }

    /// The guard that it reports to.
    pub fn guard(&self) -> &Guard {
        &self.guard
    }

    /// The SPIR-V to make the pipeline from, in the order in which the stages were given.
    pub fn stages(&self) -> &[Vec<u32>] {
        &self.stages
    }

    /// The size of the pipeline's one push-constant range, which starts at 0 and is for all of its stages. The checks
    /// add a few words to the shaders' own.
    pub fn push_size(&self) -> u32 {
        self.push.len() as u32
    }

    /// Gives it the texts of an edit that left the code as it was, and where that has moved its lines.
    /// [`Guard::follow_edit`] must be told too.
    #[doc(hidden)]
    pub fn set_texts(&mut self, texts: Texts, moved: HashMap<Place, Place>) {
        self.listing = Listing { program: self.listing.program.clone(), texts, moved }.into();
    }
}

/// The ids of the constants that, with the next, hold an address in one of our instruments' own buffers.
fn instrument_ids(memory: &Memory, constants: &[(u32, u32)]) -> Vec<u32> {
    let is_address = |&&(id, low): &&(u32, u32)| {
        let mut highs = constants.iter().filter(|(next, _)| next.checked_sub(id) == Some(1));
        highs.any(|&(_, high)| {
            memory.buffer_at((u64::from(high) << 32) | u64::from(low)).is_some_and(|it| it.is_private)
        })
    };
    constants.iter().filter(is_address).map(|&(id, _)| id).collect()
}

/// The same for a caller who makes the pipeline, and so answers for what its constants hold.
fn instrument_ids_by_name(stages: &[Cow<'_, Module>]) -> Vec<u32> {
    let constants = stages.iter().flat_map(|stage| stage.constants());
    constants.filter(|it| it.name.ends_with(ADDRESS_LOW)).filter_map(|it| it.id).collect()
}

fn check_fit(draft: &Draft, device: &Device) -> field_spirv::Result<()> {
    for stage in draft.checked_stages() {
        let feature = match stage {
            ExecutionModel::Vertex => "vertexPipelineStoresAndAtomics",
            ExecutionModel::Fragment => "fragmentStoresAndAtomics",
            _ => continue,
        };
        if !device.has_feature(feature) {
            return Err(refusal(format_args!("the device's feature {feature} is not enabled")));
        }
    }
    if size_of::<Header>() + 4 * draft.plan.parameters.len() > LARGEST_UPDATE {
        return Err(refusal("it reaches its buffers in too many different ways"));
    }
    Ok(())
}

impl Drop for GuardedProgram {
    fn drop(&mut self) {
        let mut state = self.guard.0.state.lock();
        state
            .inboxes
            .iter_mut()
            .filter(|inbox| Some(inbox.id) == self.inbox)
            .for_each(|inbox| inbox.is_open = false);
        state.inboxes.retain(|inbox| !inbox.is_spent());
    }
}

impl fmt::Debug for GuardedProgram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GuardedProgram").field("name", &self.listing.program).finish_non_exhaustive()
    }
}
