//! The host memory that one program reports into, from its first pass until its faults are cleared or it is edited.

use std::sync::Arc;

use bytemuck::Zeroable;
use field_core::Result;
use field_memory::{Mailbox, Memory};

use crate::decode::Decoder;
use crate::fault::Cause;
use crate::layout::{RING_RECORDS, Record, is_by};
use crate::ledger::Ledger;
use crate::lines::{Edit, Listing};
use crate::plan::Plan;

/// What a record's numbers stood for when its pass was recorded.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Context {
    pub(crate) era: u64,
    pub(crate) turn: u32,
    /// By source: its buffer's name, or why there is none.
    pub(crate) sources: Vec<Result<Arc<str>, Cause>>,
    /// The names of the table of live buffers.
    pub(crate) listed: Arc<[Arc<str>]>,
}

struct UsedContext {
    context: Context,
    number: u32,
    last_tick: u64,
}

/// Contexts are forgotten only past this many, so that a ping-pong does not allocate at every step.
const KEPT_CONTEXTS: usize = 16;

pub(crate) struct Inbox {
    pub(crate) id: u64,
    /// Whether its program may record more passes for it.
    pub(crate) is_open: bool,
    plan: Arc<Plan>,
    listing: Arc<Listing>,
    /// What has become of its texts since.
    edits: Vec<Edit>,
    /// A flag for each site, and then a ring of records for each.
    mailbox: Mailbox,
    pub(crate) record_words: usize,
    flags: Vec<u32>,
    decoded_flags: Vec<u32>,
    contexts: Vec<UsedContext>,
    contexts_made: u32,
    last_tick: u64,
    collected_tick: u64,
}

/// Records start on a whole quad.
fn flag_words(plan: &Plan) -> usize {
    plan.sites.len().next_multiple_of(4)
}

impl Inbox {
    pub(crate) fn mailbox(memory: &Memory, plan: &Plan) -> Result<Mailbox> {
        let ring_words = plan.sites.len() * RING_RECORDS * plan.record_words();
        Mailbox::new(memory, "guard reports", flag_words(plan) + ring_words)
    }

    pub(crate) fn new(id: u64, mailbox: Mailbox, plan: &Arc<Plan>, listing: &Arc<Listing>) -> Self {
        let flags = vec![0; flag_words(plan)];
        Self {
            id,
            is_open: true,
            plan: plan.clone(),
            listing: listing.clone(),
            edits: Vec::new(),
            mailbox,
            record_words: plan.record_words(),
            decoded_flags: flags.clone(),
            flags,
            contexts: Vec::new(),
            contexts_made: 0,
            last_tick: 0,
            collected_tick: 0,
        }
    }

    /// The addresses of the flags and of the records.
    pub(crate) fn addresses(&self) -> [u64; 2] {
        [0, 4 * self.flags.len() as u64].map(|offset| self.mailbox.address() + offset)
    }

    /// Notes a pass, and gives the number by which its records name their context.
    pub(crate) fn expect(&mut self, context: &Context, tick: u64) -> u32 {
        let index = self.contexts.iter().rposition(|used| used.context == *context).unwrap_or_else(|| {
            self.contexts_made = self.contexts_made.wrapping_add(1);
            self.contexts.push(UsedContext {
                context: context.clone(),
                number: self.contexts_made,
                last_tick: tick,
            });
            self.contexts.len() - 1
        });
        (self.last_tick, self.contexts[index].last_tick) = (tick, tick);
        self.contexts[index].number
    }

    /// A line that was cleared may fail again, which only a new inbox can hear of.
    pub(crate) fn follow(&mut self, edit: &Edit) {
        self.is_open &= !edit.is_of(&self.listing.texts);
        if !self.is_open {
            self.edits.push(edit.clone());
        }
    }

    pub(crate) fn is_spent(&self) -> bool {
        !self.is_open && self.collected_tick >= self.last_tick
    }

    /// Adds the faults of the submissions up to `finished`.
    pub(crate) fn collect(&mut self, finished: u64, ledger: &mut Ledger) -> Result<()> {
        if self.collected_tick >= finished.min(self.last_tick) {
            return Ok(());
        }
        self.mailbox.read(0, &mut self.flags)?;
        let mut is_behind = false;
        for site in 0..self.plan.sites.len() {
            let flag = self.flags[site];
            if flag != self.decoded_flags[site] && is_by(flag, finished) {
                self.collect_site(site, ledger)?;
                self.decoded_flags[site] = flag;
            }
            is_behind |= flag != self.decoded_flags[site];
        }
        if self.contexts.len() > KEPT_CONTEXTS && !is_behind {
            self.contexts.retain(|used| used.last_tick > finished);
        }
        self.collected_tick = finished;
        Ok(())
    }

    fn collect_site(&self, site: usize, ledger: &mut Ledger) -> Result<()> {
        let mut ring = vec![0; RING_RECORDS * self.record_words];
        self.mailbox.read(self.flags.len() + site * ring.len(), &mut ring)?;
        let records = ring.chunks(self.record_words).map(|words| {
            let mut record = Record::zeroed();
            bytemuck::cast_slice_mut(std::slice::from_mut(&mut record))[..words.len()].copy_from_slice(words);
            record
        });
        let Some(record) = records.filter(Record::is_whole).min_by_key(|record| record.invocation) else {
            return Ok(());
        };
        // A context is forgotten only once its records have been decoded.
        if let Some(UsedContext { context, .. }) =
            self.contexts.iter().find(|used| used.number == record.context)
        {
            let decoder = Decoder { plan: &self.plan, listing: &self.listing, context };
            let mut fault = decoder.fault(site, &record);
            if self.edits.iter().all(|edit| fault.lines_mut().all(|line| line.follow(edit))) {
                ledger.add(fault);
            }
        }
        Ok(())
    }
}
