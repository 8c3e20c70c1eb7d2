//! The device's side of a step: making room for its passes, pointing them at a bank, and reducing that at the end.

use std::mem::offset_of;

use bytemuck::Zeroable;
use field_core::{Pass, Recorder, Result, Work};
use field_memory::{Buffer, Memory};

use crate::bank::Bank;
use crate::demand::Demand;
use crate::ladder::Ladder;
use crate::layout::{Arm, BankHeader, Header, Reduce, SCRATCH_WORDS};
use crate::passes::{Order, Passes, Reduction};
use crate::plan::{Plan, Sizes, Spare};
use crate::targets::Targets;

/// Room that has to grow takes this part more than it needs: before a step's first pass, and before a later one.
const SLACK_AT_FIRST: u64 = 16;
const SLACK_LATER: u64 = 3;

pub(crate) struct Steps {
    name: String,
    plan: Plan,
    memory: Memory,
    pub(crate) passes: Passes,
    pub(crate) header: Buffer<u32>,
    _scratch: Buffer<u32>,
    sizes: Sizes,
    /// The first is the one that the next pass writes.
    banks: Vec<Bank>,
    /// With the demand that it was laid out for.
    ladder: (Demand, Ladder),
    /// What the device's header holds, unless its bank has a step in it that is over or was discarded.
    armed: Option<BankHeader>,
    open: Option<OpenStep>,
    /// What the last step's passes after the first could record. A draw's rate is fixed before they are known.
    pub(crate) later_demand: Demand,
    /// Whether a shader has read the results since the last step ended.
    was_read: bool,
}

#[derive(Clone, Copy)]
struct OpenStep {
    passes: u32,
    first_demand: Demand,
    later_demand: Demand,
}

impl OpenStep {
    fn demand(self) -> Demand {
        self.first_demand.plus(self.later_demand)
    }
}

/// Every pass of every step draws afresh.
pub(crate) fn seed(step: u64, pass: u32) -> u32 {
    let stir = |bits: u64| (bits ^ (bits >> 32)).wrapping_mul(0xd6e8_feb8_6659_fd93);
    (stir(stir(stir(step.wrapping_add(1)) ^ u64::from(pass))) >> 32) as u32
}

impl Steps {
    pub(crate) fn new(memory: &Memory, name: &str, plan: Plan, results: &Buffer<u32>) -> Result<Self> {
        let (shape, ladder) = (plan.shape, plan.ladder(Demand(0)));
        let sizes = plan.sizes(None, Demand(0), SLACK_AT_FIRST, &ladder);
        let banks = Bank::all(memory, name, plan, sizes)?;
        let scratch = memory
            .buffer(format!("{name}'s scratch"))
            .private()
            .zero_init(shape.channels as usize * SCRATCH_WORDS)?;
        let start = Header {
            bank: banks[0].header(plan, &ladder, 0),
            results: results.address(),
            targets: shape.targets(),
            state_slots: shape.state_slots,
            scratch: scratch.address(),
            ladder: ladder.rungs,
        };
        let words = [bytemuck::cast_slice(&[start]), &Targets::new(shape.targets()).shares[..]].concat();
        Ok(Self {
            name: name.into(),
            plan,
            memory: memory.clone(),
            passes: Passes::new(memory.device())?,
            header: memory.buffer(name).private().write_once(&words)?,
            _scratch: scratch,
            sizes,
            banks,
            ladder: (plan.rounded(Demand(0)), ladder),
            armed: Some(start.bank),
            open: None,
            later_demand: Demand(0),
            was_read: false,
        })
    }

    pub(crate) fn is_open(&self) -> bool {
        self.open.is_some()
    }

    pub(crate) fn before_pass(&mut self, recorder: &Recorder, pass: Pass) -> Result<()> {
        self.memory.record_transfers(recorder)?;
        if pass.may_read {
            recorder.await_aside();
            self.was_read = true;
        }
        if pass.calls == Some(0) {
            return Ok(());
        }
        let step = match self.open {
            None => {
                let step = OpenStep { passes: 1, first_demand: Demand::of(pass), later_demand: Demand(0) };
                self.lay_out_draw(recorder, step.first_demand)?;
                step
            }
            Some(open) => {
                let later_demand = open.later_demand.plus(Demand::of(pass));
                let step = OpenStep { passes: open.passes.wrapping_add(1), later_demand, ..open };
                // This step's draw is laid out already, but the next will want room for one that suits this demand.
                let next = (step.demand() > self.ladder.0).then(|| self.plan.ladder(step.demand()));
                let ladder = next.as_ref().unwrap_or(&self.ladder.1);
                self.resize(recorder, self.plan.sizes(Some(self.sizes), step.demand(), SLACK_LATER, ladder))?;
                step
            }
        };
        // SAFETY: `record_transfers` has checked the device, and nothing runs beside it.
        unsafe { self.arm(recorder, seed(recorder.step(), step.passes), Order::InTurn) };
        self.open = Some(step);
        Ok(())
    }

    /// Reduces the open step, with a copy of the results at `snapshot`, and gets ready for the likeliest next one.
    ///
    /// # Safety
    /// The recorder is this device's, and `snapshot` is zero or the address of room for one.
    pub(crate) unsafe fn end(&mut self, recorder: &Recorder, snapshot: u64, epoch: u32) {
        let (Some(step), Some(bank)) = (self.open.take(), self.armed.take()) else { return };
        let (header, room) = (self.header.address(), u64::from(self.sizes.pages.room));
        let reduction = Reduction {
            push: Reduce { bank, header, snapshot, step: recorder.step(), epoch, ..Reduce::zeroed() },
            tallies: self.banks[0].tallies.raw(),
            expected_values: step.demand().0.min(room),
            most_values: room + self.sizes.draw_words as u64,
        };
        let (next_seed, spare) = (seed(recorder.step().wrapping_add(1), 1), self.sizes.spare);
        self.later_demand = step.later_demand;
        self.banks.rotate_left(1);
        // SAFETY: the caller's promise, and the buffers were made to the layout's sizes. The two passes overlap only
        // with tallies each, and the reduce pass takes its own from its push block. A user's pass beside it writes
        // another bank, and `before_pass` makes one wait that may read the results.
        unsafe {
            if spare == Spare::Bank && !self.was_read {
                self.arm(recorder, next_seed, Order::InTurn);
                self.passes.reduce(recorder, reduction, Order::BesideTheNext);
            } else {
                self.passes.reduce(recorder, reduction, Order::InTurn);
                self.arm(
                    recorder,
                    next_seed,
                    if spare == Spare::None { Order::InTurn } else { Order::BesideTheLast },
                );
            }
        }
        self.was_read = false;
    }

    pub(crate) fn discard(&mut self) {
        if self.open.take().is_some() {
            self.armed = None;
        }
    }

    /// Before a step's first pass. The draw depends on what the passes say, never on the room that happens to be there.
    fn lay_out_draw(&mut self, recorder: &Recorder, first_demand: Demand) -> Result<()> {
        let expected = self.plan.rounded(first_demand.plus(self.later_demand));
        let new = (expected != self.ladder.0).then(|| self.plan.ladder(expected));
        let ladder = new.as_ref().unwrap_or(&self.ladder.1);
        self.resize(recorder, self.plan.sizes(Some(self.sizes), first_demand, SLACK_AT_FIRST, ladder))?;
        if let Some(ladder) = new {
            let (at, rungs) = (offset_of!(Header, ladder) as u64, bytemuck::cast_slice(&ladder.rungs));
            recorder.barrier(Work::Transfer);
            // SAFETY: the recorder is this device's and is recording, and the rungs lie within the header.
            unsafe {
                self.memory.device().raw().cmd_update_buffer(
                    recorder.commands(),
                    self.header.raw(),
                    at,
                    rungs,
                )
            };
            self.ladder = (expected, ladder);
        }
        Ok(())
    }

    /// A failure changes nothing.
    fn resize(&mut self, recorder: &Recorder, sizes: Sizes) -> Result<()> {
        if sizes == self.sizes {
            return Ok(());
        }
        let banks = Bank::all(&self.memory, &self.name, self.plan, sizes)?;
        self.memory.record_transfers(recorder)?;
        if self.armed.is_some() {
            // SAFETY: `record_transfers` has checked the device.
            unsafe { banks[0].take_over(&self.banks[0], recorder) };
        }
        (self.banks, self.sizes) = (banks, sizes);
        // At once, since the header must never name a bank that has been dropped.
        // SAFETY: as above, and nothing runs beside it.
        unsafe { self.arm(recorder, seed(recorder.step(), 1), Order::InTurn) };
        Ok(())
    }

    /// Points the header at the first bank, which it clears unless that is armed already.
    ///
    /// # Safety
    /// The recorder is this device's, and nothing that `order` lets run beside it touches that bank.
    unsafe fn arm(&mut self, recorder: &Recorder, seed: u32, order: Order) {
        let bank = self.banks[0].header(self.plan, &self.ladder.1, seed);
        let before = self.armed.replace(bank);
        if before != Some(bank) {
            let quads_to_clear = if before.is_some() { [0; 3] } else { self.banks[0].quads_to_clear() };
            let push = Arm { bank, header: self.header.address(), quads_to_clear, padding: 0 };
            // SAFETY: the caller's promise, and the counts are the bank's own.
            unsafe { self.passes.arm(recorder, push, order) };
        }
    }
}
