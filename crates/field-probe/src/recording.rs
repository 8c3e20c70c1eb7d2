//! The half of a probe that kernels hold: its buffers, and the passes between steps.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Instant;

use field_core::{Device, Instrument, Pass, Recorder, Result};
use field_memory::{Buffer, Memory, SnapshotRing};
use parking_lot::Mutex;

use crate::NonFinite;
use crate::layout::{self, ArmPush, Gather};
use crate::pacing::Pacing;
use crate::passes::PendingPasses;

/// What the ring may take, which leaves it 8 to 256 slots.
const RING_BYTES: usize = 8 << 20;

pub(crate) struct ProbeRecording {
    name: String,
    pub(crate) title: String,
    pub(crate) state_buffer: Buffer<u32>,
    pub(crate) state: Mutex<ProbeState>,
    pub(crate) memory: Memory,
    this: std::sync::Weak<Self>,
}

/// All that depends on the number of samples.
pub(crate) struct Storage {
    pub(crate) samples: u32,
    candidates: Buffer<u32>,
    /// Takes the snapshots that are not read back, so that a blocking read can still have the last.
    pub(crate) unread: Buffer<u32>,
    pub(crate) ring: SnapshotRing,
    /// The last of the ring's entries to have been polled, and to have gone to the readback thread.
    pub(crate) polled: AtomicU64,
    pub(crate) delivered: AtomicU64,
}

#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) enabled: bool,
    pub(crate) ordinals: RangeInclusive<u32>,
    pub(crate) storage: Arc<Storage>,
}

/// Where the last step's snapshot went.
#[derive(Clone)]
pub(crate) struct LastStep {
    pub(crate) storage: Arc<Storage>,
    pub(crate) step: u64,
    pub(crate) is_in_ring: bool,
}

/// What the device remembers counts only while its epoch is this one, so clearing it takes no command.
#[derive(Clone, Copy)]
pub(crate) struct Remembering {
    pub(crate) epoch: u32,
    pub(crate) inherited: Option<NonFinite>,
}

pub(crate) struct ProbeState {
    pub(crate) wanted: Settings,
    pub(crate) remembering: Remembering,
    pub(crate) pacing: Pacing,
    pub(crate) last_step: Option<LastStep>,
    passes: PendingPasses,
    /// What the device's header holds, if its bank is clean or in use by the open step.
    armed: Option<Settings>,
    /// While a step is open, the epoch in which it began: a step that is cleared before its gather stays cleared.
    open_epoch: Option<u32>,
    /// Counts the times that it was armed, and picks the bank and the seed.
    turn: u32,
}

impl Storage {
    pub(crate) fn new(memory: &Memory, name: &str, samples: u32) -> Result<Arc<Self>> {
        let words = layout::snapshot_words(samples);
        Ok(Arc::new(Self {
            samples,
            candidates: memory
                .buffer(format!("{name}'s candidates"))
                .private()
                .zero_init(2 * layout::candidate_words(samples))?,
            unread: memory.buffer(format!("{name}'s last snapshot")).private().zero_init(words)?,
            ring: SnapshotRing::new(memory, name, words, (RING_BYTES / 4 / words).clamp(8, 256))?,
            polled: AtomicU64::new(0),
            delivered: AtomicU64::new(0),
        }))
    }

    fn candidates(&self, turn: u32) -> u64 {
        self.candidates.address() + u64::from(turn % 2) * self.candidates.bytes() / 2
    }
}

impl PartialEq for Settings {
    fn eq(&self, other: &Self) -> bool {
        self.enabled == other.enabled
            && self.ordinals == other.ordinals
            && Arc::ptr_eq(&self.storage, &other.storage)
    }
}

impl ProbeRecording {
    pub(crate) fn new(memory: &Memory, title: String, name: String, wanted: Settings) -> Result<Arc<Self>> {
        let state_buffer = memory.buffer(&name).private().zero_init(layout::STATE_WORDS)?;
        let state = Mutex::new(ProbeState {
            wanted,
            remembering: Remembering { epoch: 1, inherited: None },
            pacing: Pacing::default(),
            last_step: None,
            passes: PendingPasses::start(memory.device()),
            armed: None,
            open_epoch: None,
            turn: 0,
        });
        Ok(Arc::new_cyclic(|this| Self {
            name,
            title,
            state_buffer,
            state,
            memory: memory.clone(),
            this: this.clone(),
        }))
    }

    fn bank(&self, turn: u32) -> u64 {
        self.address() + 4 * layout::bank(turn) as u64
    }

    fn seed(&self, turn: u32) -> u32 {
        let spread = (self.address() ^ u64::from(turn) << 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((spread ^ spread >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as u32
    }

    /// Points the header at the other bank, cleared, with the wanted settings.
    fn arm(&self, recorder: &Recorder, state: &mut ProbeState) -> Result<()> {
        self.memory.record_transfers(recorder)?;
        let passes = state.passes.get(self.device())?;
        state.turn = state.turn.wrapping_add(1);
        let Settings { enabled, ordinals, storage } = &state.wanted;
        let push = ArmPush {
            bank_at: if *enabled { layout::bank(state.turn) as u32 } else { 0 },
            seed: self.seed(state.turn),
            first_ordinal: *ordinals.start(),
            last_ordinal: *ordinals.end(),
            bank: self.bank(state.turn),
            candidates: storage.candidates(state.turn),
            cell_room: layout::cell_room(storage.samples),
            enough: layout::enough(storage.samples),
            header: self.address(),
        };
        // SAFETY: `record_transfers` has checked the device, and each address is of a buffer with the layout's size
        // for its number of samples. `armed` keeps the candidates alive for as long as the header points to them.
        unsafe { passes.arm.dispatch(recorder, bytemuck::bytes_of(&push), [layout::ARM_GROUPS, 1, 1]) };
        state.armed = Some(state.wanted.clone());
        Ok(())
    }
}

impl Instrument for ProbeRecording {
    fn name(&self) -> &str {
        &self.name
    }

    fn glsl(&self, first_constant_id: u32) -> String {
        crate::Probe::named_include(&self.name, first_constant_id)
    }

    fn address(&self) -> u64 {
        self.state_buffer.address()
    }

    fn device(&self) -> &Device {
        self.memory.device()
    }

    fn share(&self) -> Arc<dyn Instrument> {
        self.this.upgrade().expect("a recording only ever exists inside its Arc")
    }

    fn counted_function(&self) -> Option<String> {
        Some(self.name.clone())
    }

    fn before_pass(&self, recorder: &Recorder, _: Pass) -> Result<()> {
        let mut state = self.state.lock();
        if state.open_epoch.is_none() && state.armed.as_ref() != Some(&state.wanted) {
            self.arm(recorder, &mut state)?;
        }
        state.open_epoch = state.open_epoch.or(Some(state.remembering.epoch));
        Ok(())
    }

    fn end_step(&self, recorder: &Recorder) -> Result<()> {
        self.device().require_same(recorder.device(), &self.name)?;
        let state = &mut *self.state.lock();
        let (Some(epoch), Some(Settings { storage, enabled: true, .. })) =
            (state.open_epoch.take(), state.armed.clone())
        else {
            return Ok(());
        };
        let slot = if field_core::ends_interval(recorder.step(), state.pacing.holds_every) {
            // A step that cannot be gathered would run on into the next, so a failure here ends the device.
            Some(storage.ring.claim_held(recorder, u64::MAX).inspect_err(|error| self.device().fail(error))?)
        } else {
            state.pacing.is_read_due(Instant::now).then(|| storage.ring.claim(recorder)).flatten()
        };
        let ended = Gather {
            header: self.address(),
            bank: self.bank(state.turn),
            candidates: storage.candidates(state.turn),
            snapshot: slot.unwrap_or(storage.unread.address()),
            step: recorder.step(),
            samples: storage.samples,
            cell_room: layout::cell_room(storage.samples),
            seed: !self.seed(state.turn),
            epoch,
        };
        self.arm(recorder, state)?;
        let passes = state.passes.get(self.device())?;
        let groups = [1 + storage.samples.div_ceil(layout::GROUP_THREADS), 1, 1];
        // SAFETY: as for arming. Users' shaders now reach only the other bank and its candidates.
        unsafe { passes.gather.dispatch_aside(recorder, bytemuck::bytes_of(&ended), groups) };
        state.last_step = Some(LastStep { storage, step: recorder.step(), is_in_ring: slot.is_some() });
        if slot.is_some() {
            state.pacing.wake_consumers();
        }
        Ok(())
    }

    fn discard_step(&self) {
        let mut state = self.state.lock();
        (state.open_epoch, state.armed) = (None, None);
    }
}
