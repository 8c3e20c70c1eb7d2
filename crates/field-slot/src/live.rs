//! The side of a live shader that the owner of the pipeline holds.

use std::collections::BTreeMap;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, OnceLock};

use field_core::{Diagnostic, Error, Result};
use field_memory::{Buffer, Memory};

use crate::build::ShaderBuild;
use crate::crew::{self, Membership};
use crate::lower::{ADDRESS_IDS, TABLE_LEN};
use crate::member::{Group, GroupMember, MemberId};
use crate::state::{HeldBack, Shared, State};
use crate::worker::Worker;
use crate::{Editor, Modules};

/// Two stages, each with as many slots as `field-glsl` allows.
const MAX_SLOTS: usize = 64;

/// One buffer serves every pipeline: a write is ordered between passes, and a poll writes as it swaps.
type NumbersBuffer = OnceLock<Buffer<[f32; 4]>>;

/// A running shader, whose edits become pipelines of type `P`. Made by [`Shader::start`](crate::Shader::start).
///
/// It owns the buffer that those pipelines read their numbers from, so keep it as long as you record them.
/// Dropping it waits for a compile that is under way.
pub struct Live<P> {
    group: Group<P>,
    member: Arc<GroupMember<P>>,
    numbers: Arc<NumbersBuffer>,
    /// What the buffer holds, bit for bit.
    uploaded: Vec<[u32; 4]>,
    worker: Option<Membership>,
}

impl<P: Send + 'static> Live<P> {
    pub(crate) fn start(
        mut state: State,
        group: &Group<P>,
        memory: &Memory,
        mut make: impl FnMut(&Modules) -> Result<P> + Send + 'static,
    ) -> Result<(Self, P)> {
        let numbers = Arc::new(NumbersBuffer::new());
        let (memory, buffer) = (memory.clone(), numbers.clone());
        let mut make = move |build: &ShaderBuild| {
            let own = if build.slots.is_empty() { Vec::new() } else { address_constants(&buffer, &memory)? };
            make(&Modules { build: build.clone(), constants: [build.prepared.constants(), &own].concat() })
        };
        let start = std::time::Instant::now();
        let pipeline = make(&state.running)?;
        state.report.timing.pipeline = start.elapsed();
        state.report.timing.total += state.report.timing.pipeline;

        let make = Box::new(move |build: &ShaderBuild| {
            let panicked = |_| Err(Error::shader("the function that makes the pipeline panicked"));
            catch_unwind(AssertUnwindSafe(|| make(build))).unwrap_or_else(panicked)
        });
        let member = group.admit(Editor(Arc::new(Shared::new(state))), make);
        let mut live = Self { group: group.clone(), member, numbers, uploaded: Vec::new(), worker: None };
        live.upload_numbers()?;
        live.worker = Some(crew::join(Worker::new(group.clone(), live.member.clone()))?);
        Ok((live, pipeline))
    }
}

impl<P> Live<P> {
    /// The handle by which slots are set and reports are read.
    pub fn editor(&self) -> &Editor {
        &self.member.editor
    }

    /// Its name within its group.
    #[doc(hidden)]
    pub fn id(&self) -> MemberId {
        self.member.id
    }

    /// Applies what has changed. Call it between steps, and [`Memory::record_transfers`] before the next pass.
    ///
    /// If a new pipeline is ready, `adopt` gets it, and from then on only that one may be recorded. It can
    /// refuse with an error, which goes into the report, and the old pipeline then stays right. `adopt` must not
    /// call this shader's handles. This never waits for a compile, and is one atomic load if nothing changed.
    ///
    /// # Errors
    /// If the numbers cannot be uploaded. Record nothing until a later poll has succeeded.
    #[inline]
    pub fn poll(&mut self, adopt: impl FnOnce(P) -> Result<()>) -> Result<()> {
        let adopt_own = |mut pipelines: Vec<(MemberId, P)>| match pipelines.pop() {
            Some((id, pipeline)) => adopt(pipeline).map_err(|why| (id, why)),
            None => Ok(()),
        };
        self.poll_group(|_| true, adopt_own)
    }

    /// As [`poll`](Self::poll), for a shader in a [`Group`], where one save can change several.
    ///
    /// The change waits for a later poll unless `is_due` holds for each of them. `adopt` gets all their new pipelines,
    /// and must take all or none: its error names the one that does not fit. Each shader gets its new numbers at its own
    /// next poll.
    #[doc(hidden)]
    #[inline]
    pub fn poll_group(
        &mut self,
        is_due: impl Fn(MemberId) -> bool,
        adopt: impl FnOnce(Vec<(MemberId, P)>) -> Result<(), (MemberId, Error)>,
    ) -> Result<()> {
        if self.member.editor.0.changed.load(Acquire) { self.apply(is_due, adopt) } else { Ok(()) }
    }

    #[cold]
    fn apply(
        &mut self,
        is_due: impl Fn(MemberId) -> bool,
        adopt: impl FnOnce(Vec<(MemberId, P)>) -> Result<(), (MemberId, Error)>,
    ) -> Result<()> {
        let roll = self.group.0.roll.lock();
        let party = waiting_party(&roll, self.member.id);
        if party.keys().all(|&id| is_due(id)) {
            self.member.editor.0.changed.store(false, Release);
            let pipelines =
                party.iter().filter_map(|(&id, member)| Some((id, member.pipeline.lock().take()?)));
            match adopt(pipelines.collect()) {
                Ok(()) => party.values().for_each(|member| accept(member)),
                Err((culprit, why)) => refuse(&party, culprit, &why),
            }
        }
        drop(roll);
        self.upload_numbers().inspect_err(|_| self.member.editor.0.changed.store(true, Release))
    }

    fn upload_numbers(&mut self) -> Result<()> {
        let numbers = self.member.editor.0.state.lock().running.numbers();
        let bits: Vec<_> = numbers.iter().map(|entry| entry.map(f32::to_bits)).collect();
        if let Some(buffer) = self.numbers.get().filter(|_| !self.uploaded.starts_with(&bits)) {
            buffer.write(0, &numbers)?;
            self.uploaded = bits;
        }
        Ok(())
    }
}

type Party<'a, P> = BTreeMap<MemberId, &'a GroupMember<P>>;

/// The shaders whose waiting builds go with that of `first`, through however many saves.
fn waiting_party<P>(roll: &BTreeMap<MemberId, Arc<GroupMember<P>>>, first: MemberId) -> Party<'_, P> {
    let (mut party, mut unvisited) = (Party::new(), vec![first]);
    while let Some(id) = unvisited.pop() {
        if let Some(member) = roll.get(&id).filter(|_| !party.contains_key(&id))
            && let Some(waiting) = &member.editor.0.state.lock().waiting
        {
            unvisited.extend(&waiting.party);
            party.insert(id, member);
        }
    }
    party
}

fn accept<P>(member: &GroupMember<P>) {
    let mut state = member.editor.0.state.lock();
    if let Some(waiting) = state.waiting.take() {
        state.running = waiting.build;
        state.remakes.running = state.remakes.answered;
    }
}

fn refuse<P>(party: &Party<'_, P>, culprit: MemberId, why: &Error) {
    let name = |member: &GroupMember<P>| member.editor.0.state.lock().running.stages.name.clone();
    let culprit_name = party.get(&culprit).map(|member| name(member)).unwrap_or_default();
    let mut offered = Vec::new();
    for (_, member) in party.iter().filter(|(id, _)| **id != culprit) {
        offered.extend(member.editor.0.state.lock().newest().files().map(|file| (member, file.clone())));
    }
    for (&id, member) in party {
        let sympathy =
            Diagnostic::error(format_args!("the save is not taken, since {culprit_name} cannot take it"));
        let why = if id == culprit {
            why.to_diagnostics(&culprit_name)
        } else {
            sympathy.in_file(name(member)).into()
        };
        member.editor.0.state.lock().roll_back(&why);
    }
    for (member, file) in offered {
        if party.get(&culprit).is_some_and(|it| it.editor.0.state.lock().stands_in_the_way_of(&file)) {
            member.editor.0.state.lock().hold_back(HeldBack { file, by: culprit });
        }
    }
    crew::wake();
}

fn address_constants(numbers: &NumbersBuffer, memory: &Memory) -> Result<Vec<(u32, u32)>> {
    let address = match numbers.get() {
        Some(buffer) => buffer.address(),
        None => {
            let buffer =
                memory.buffer("slot numbers").private().hosted(&vec![[0.0; 4]; MAX_SLOTS * TABLE_LEN])?;
            numbers.get_or_init(|| buffer).address()
        }
    };
    Ok(field_core::address_constants(address, ADDRESS_IDS[0]).into())
}

impl<P> Drop for Live<P> {
    fn drop(&mut self) {
        self.member.editor.0.close();
        self.group.0.roll.lock().remove(&self.member.id);
        // Each of these uses the device, which its owner may destroy next.
        self.worker = None;
        self.member.make.lock().take();
        self.member.pipeline.lock().take();
    }
}

impl<P> fmt::Debug for Live<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Live").field(self.editor()).finish()
    }
}
