//! What is worked out and recorded around each pass of a guarded program.

use field_core::{Error, Recorder, Result, Work};
use field_memory::Buffer;

use crate::fault::Cause;
use crate::guard::State;
use crate::inbox::Inbox;
use crate::layout::{Header, PRINT_COUNT_WORDS, TEST_TRIPS, era_and_stamp, submission};
use crate::plan::{Parameter, Way};
use crate::prints::PassLog;
use crate::shadows::{range_of, visit_format};
use crate::{GuardedPass, GuardedProgram};

impl GuardedProgram {
    /// Gets ready for a dispatch or a draw in the recorder's step, and returns the push constants to give it. Call it
    /// outside a render pass, and [`Recorder::barrier`] after it.
    pub fn before_pass(&mut self, recorder: &Recorder, pass: GuardedPass<'_>) -> Result<&[u8]> {
        let shared = self.guard.0.clone();
        shared.memory.device().require_same(recorder.device(), "this guard")?;
        let (given, room) = (pass.push.len(), self.own_push_bytes);
        self.push[..room].fill(0);
        self.push[..given.min(room)].copy_from_slice(&pass.push[..given.min(room)]);
        let Some(own_state) = self.state.clone() else { return Ok(&self.push) };

        let state = &mut *shared.state.lock();
        self.find_sources(state, &pass);
        if !self.plan.races.cells.is_empty() {
            state.shadows.prepare(
                &shared.memory,
                recorder,
                &self.plan.races,
                &self.sources,
                pass.workgroups,
            )?;
        }
        let (header, context) = self.header(state, recorder, &pass, &own_state)?;
        self.wanted.clear();
        self.wanted.extend_from_slice(bytemuck::cast_slice(&[header]));
        for (index, &parameter) in self.plan.parameters.iter().enumerate() {
            let word = match parameter {
                Parameter::State(half) => half.of(own_state.address()),
                Parameter::Stamp => era_and_stamp(recorder.step()).1,
                Parameter::Submission => submission(recorder.tick()),
                Parameter::Context => context,
                Parameter::Length(source, span) => span.length_in(self.sources[source].1),
                Parameter::Bytes(source, half) => half.of(self.sources[source].1),
                Parameter::Shadow(space, half) => half.of(state.shadows.parameter(space, &self.sources)),
                Parameter::VisitFormat => {
                    visit_format(&self.plan.races, &pass, recorder.device().properties().subgroup_size)
                }
                Parameter::ShadowedWorkgroups => state.shadows.shadowed_workgroups,
                Parameter::PrintWords => self.plan.print_words() as u32,
            };
            match self.push[room..].as_chunks_mut().0.get_mut(index) {
                Some(pushed) => *pushed = word.to_ne_bytes(),
                None => self.wanted.push(word),
            }
        }
        self.record_updates(recorder, &own_state)?;
        Ok(&self.push)
    }

    /// Fetches what the pass has printed. Call it after the dispatch, or after the draw's render pass. Call
    /// [`Guard::poll`](crate::Guard::poll) once a frame, so that the prints do not pile up.
    pub fn after_pass(&self, recorder: &Recorder) -> Result<()> {
        let Some(log) = &self.log else { return Ok(()) };
        let (read, printer) = (log.read_async(recorder, ..), &mut self.guard.0.state.lock().printer);
        match read {
            // The pass has been recorded, and an error would say that it had not.
            Err(Error::OutOfMemory(_)) => printer.arrived.lost_passes += 1,
            read => printer.in_flight.push_back(PassLog {
                listing: self.listing.clone(),
                plan: self.plan.clone(),
                words: read?,
            }),
        }
        Ok(())
    }

    fn find_sources(&mut self, state: &State, pass: &GuardedPass<'_>) {
        self.sources.clear();
        self.context.sources.clear();
        for source in &self.plan.sources {
            // A block's length comes from its descriptor, so one whose buffer is not known lacks only a name.
            let (address, if_unknown) = match source.way {
                Way::Push { offset } => {
                    let bytes = self.push.get(offset as usize..).and_then(<[u8]>::first_chunk);
                    (bytes.copied().map(u64::from_ne_bytes), Cause::NoBuffer)
                }
                Way::Block { set, binding } => {
                    let block = pass.blocks.iter().find(|block| (block.set, block.binding) == (set, binding));
                    (block.map(|block| block.address), Cause::Plain)
                }
                Way::Image { set, binding } => {
                    let image = pass.images.iter().find(|image| (image.set, image.binding) == (set, binding));
                    self.sources.push(image.map_or((0, 0), range_of));
                    self.context.sources.push(image.map(|image| image.name.clone()).ok_or(Cause::Plain));
                    continue;
                }
                Way::Target => {
                    self.sources.push((0, 0));
                    self.context.sources.push(pass.target.cloned().ok_or(Cause::Plain));
                    continue;
                }
            };
            let address = address.unwrap_or(0);
            let buffer = state.buffers.at(address).ok_or(if_unknown).and_then(|buffer| {
                address.is_multiple_of(source.alignment.into()).then_some(buffer).ok_or(Cause::Misaligned)
            });
            self.sources.push((address, buffer.as_ref().map_or(0, |buffer| buffer.bytes)));
            self.context.sources.push(buffer.map(|buffer| buffer.name));
        }
    }

    /// Also gives the number of the pass's context.
    fn header(
        &mut self,
        state: &mut State,
        recorder: &Recorder,
        pass: &GuardedPass<'_>,
        own_state: &Buffer<u32>,
    ) -> Result<(Header, u32)> {
        // Without a pool, the zero at the start of the header stands for the count and the places.
        let ([living_count, living_places], invocations_per_body) =
            pass.bodies.unwrap_or(([own_state.address(); 2], 1));
        let mut header = Header {
            test_trips: TEST_TRIPS,
            marks: own_state.address() + self.marks_offset(),
            prints: self.log.as_ref().map_or(0, Buffer::address),
            invocations_per_body,
            living_count,
            living_places,
            ..Header::default()
        };
        if self.plan.searches_live_buffers {
            let table = state.buffers.table()?;
            (header.live_buffers, header.live_buffer_count) =
                (table.entries.address(), table.entries.len() as u32);
            self.context.listed = table.names.clone();
        }
        let known = state.inboxes.iter().position(|inbox| Some(inbox.id) == self.inbox && inbox.is_open);
        let inbox = match known {
            Some(index) => &mut state.inboxes[index],
            None => {
                state.inboxes_made += 1;
                let mailbox = self
                    .first_mailbox
                    .take()
                    .map_or_else(|| Inbox::mailbox(own_state.memory(), &self.plan), Ok)?;
                let inbox = Inbox::new(state.inboxes_made, mailbox, &self.plan, &self.listing);
                self.inbox = Some(inbox.id);
                self.written.clear();
                self.last_step = None;
                state.inboxes.push_mut(inbox)
            }
        };
        [header.flags, header.records] = inbox.addresses();
        header.record_quads = inbox.record_words as u32 / 4;
        let step = recorder.step();
        if self.last_step.replace(step) != Some(step) {
            self.context.era = era_and_stamp(step).0;
            self.context.turn = if state.turns.0 == step { state.turns.1 } else { 0 };
            state.turns = (step, self.context.turn.saturating_add(1));
        }
        Ok((header, inbox.expect(&self.context, recorder.tick())))
    }

    fn marks_offset(&self) -> u64 {
        (size_of::<Header>() + 4 * self.plan.parameters.len()) as u64
    }

    /// Most passes need none.
    fn record_updates(&mut self, recorder: &Recorder, own_state: &Buffer<u32>) -> Result<()> {
        own_state.memory().record_transfers(recorder)?;
        if self.wanted == self.written && self.log.is_none() {
            return Ok(());
        }
        let (raw, commands) = (recorder.device().raw(), recorder.commands());
        recorder.barrier(Work::Transfer);
        // SAFETY: the recorder is this device's and is recording, the ranges are whole words within their buffers and do
        // not overlap, and `check_fit` has limited the update's size.
        unsafe {
            if let Some(log) = &self.log {
                raw.cmd_fill_buffer(commands, log.raw(), 0, 4 * PRINT_COUNT_WORDS as u64, 0);
            }
            // A new inbox has heard of no site yet.
            if self.written.is_empty() && !self.plan.sites.is_empty() {
                let marks = self.marks_offset();
                raw.cmd_fill_buffer(commands, own_state.raw(), marks, own_state.bytes() - marks, 0);
            }
            raw.cmd_update_buffer(commands, own_state.raw(), 0, bytemuck::cast_slice(&self.wanted));
        }
        std::mem::swap(&mut self.written, &mut self.wanted);
        Ok(())
    }
}
