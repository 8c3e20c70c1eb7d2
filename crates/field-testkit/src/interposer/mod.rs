//! A loader that stands between Fieldstate and the real one, so that the product needs no hooks for tests.

mod hooks;
mod memory;

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use ash::vk;
use field_core::Result;
use field_frame::{Gpu, ValidationLog};
use parking_lot::Mutex;

pub use memory::Card;
use memory::Memories;

/// Vulkan's entry points carry no context, so there is one state, and one interposer at a time.
static STATE: LazyLock<Mutex<State>> = LazyLock::new(Mutex::default);

/// A long run of flushes and invalidations is one loop, of which only this many calls can be failed.
const CACHE_CALLS_IN_A_ROW: u32 = 4;

/// How long a device waits before it gives up.
const TIMEOUT: Duration = Duration::from_secs(300);

/// What goes wrong with a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// It runs out of memory. If it is `vkAllocateMemory`, so do the allocator's retries, until [`Interposer::heal`].
    OutOfMemory,
    /// It loses the device, and so does every later allocation, submit, wait and query.
    Lost,
    /// One call to wait times out, however long it asked for, as when the process was stopped during it.
    Stopped,
    /// Waits time out until the device is given up, but the work does end.
    Timeout,
    /// A wait times out, and so does every later one.
    Hang,
}

impl Fault {
    /// Whether it can happen to the call of this name.
    pub fn fits(self, call: &str) -> bool {
        matches!(self, Self::OutOfMemory | Self::Lost) || call == "vkWaitSemaphores"
    }

    fn result(self) -> vk::Result {
        match self {
            Self::OutOfMemory => vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
            Self::Lost => vk::Result::ERROR_DEVICE_LOST,
            Self::Stopped | Self::Timeout | Self::Hang => vk::Result::TIMEOUT,
        }
    }

    fn spreads(self, first: &str, call: &str) -> bool {
        match self {
            Self::OutOfMemory => first == "vkAllocateMemory" && call == first,
            Self::Lost => {
                ["vkAllocateMemory", "vkQueue", "vkWait", "vkGet"].iter().any(|it| call.starts_with(it))
            }
            Self::Stopped => false,
            Self::Timeout | Self::Hang => call == first,
        }
    }
}

#[derive(Default)]
struct State {
    /// `Some` while calls are being listed.
    calls: Option<Vec<&'static str>>,
    cache_calls: u32,
    /// The fault, and how many calls pass before it.
    planned: Option<(Fault, usize)>,
    struck: Option<(Fault, &'static str)>,
    is_healed: bool,
    /// The time that waits have asked for since a `Fault::Timeout` struck.
    timed_out: Duration,
    live: BTreeMap<&'static str, i64>,
    /// The highest value that the host has waited for.
    waited: u64,
    memories: Memories,
    /// What every format is said to lack.
    withheld: vk::FormatFeatureFlags,
    complaints: Vec<String>,
    /// The device comes before its instance.
    kept: Vec<hooks::Kept>,
}

impl State {
    /// Decides whether a call that can fail does.
    fn admit(&mut self, call: &'static str) -> Result<(), vk::Result> {
        self.cache_calls = if call.ends_with("MappedMemoryRanges") { self.cache_calls + 1 } else { 0 };
        if self.cache_calls > CACHE_CALLS_IN_A_ROW {
            return Ok(());
        }
        if let Some(calls) = &mut self.calls {
            calls.push(call);
        }
        match (&mut self.planned, self.struck) {
            (Some((fault, 0)), _) if fault.fits(call) => {
                let fault = *fault;
                (self.planned, self.struck) = (None, Some((fault, call)));
                Err(fault.result())
            }
            (Some((_, before)), _) => {
                *before = before.saturating_sub(1);
                Ok(())
            }
            (None, Some((fault, first))) if !self.is_healed && fault.spreads(first, call) => {
                Err(fault.result())
            }
            (None, _) => Ok(()),
        }
    }

    /// Ends a [`Fault::Timeout`] once it has lasted as long as a device waits.
    fn pass_time(&mut self, time: Duration) {
        if matches!(self.struck, Some((Fault::Timeout, _))) {
            self.timed_out += time;
            self.is_healed |= self.timed_out >= TIMEOUT;
        }
    }

    fn count(&mut self, kind: &'static str, change: i64) {
        *self.live.entry(kind).or_default() += change;
    }
}

/// Opens devices whose calls can be failed, whose objects are counted, and whose memory is that of another card.
///
/// The device seems as slow as it may be: a frame stays in flight until the host has waited for it. The validation
/// layer is on, with its synchronization checks. A test has one at a time.
pub struct Interposer {
    log: ValidationLog,
}

impl Interposer {
    /// An interposer that shows this card's memory.
    pub fn new(card: Card) -> Self {
        crate::turn::take();
        *STATE.lock() = State { memories: Memories::new(card), ..State::default() };
        Self { log: ValidationLog::default() }
    }

    /// Opens the default device. Drop it, and all that was made on it, before opening another.
    pub fn open(&self) -> Result<Gpu> {
        STATE.lock().waited = 0;
        Gpu::builder().entry(hooks::entry()).timeout(TIMEOUT).validation(&self.log).build()
    }

    /// From now on, no format has these features.
    pub fn withhold(&self, features: vk::FormatFeatureFlags) {
        STATE.lock().withheld = features;
    }

    /// The calls that can fail, among those made during `work`, in order.
    pub fn calls_of(&self, work: impl FnOnce()) -> Vec<&'static str> {
        STATE.lock().calls = Some(Vec::new());
        work();
        STATE.lock().calls.take().unwrap_or_default()
    }

    /// Lets `before` more calls pass, and then fails the first one that `fault` fits.
    pub fn plan(&self, fault: Fault, before: usize) {
        let mut state = STATE.lock();
        (state.planned, state.struck, state.is_healed) = (Some((fault, before)), None, false);
        state.timed_out = Duration::ZERO;
    }

    /// The planned fault and the call that it struck, once it has.
    pub fn struck(&self) -> Option<(Fault, &'static str)> {
        STATE.lock().struck
    }

    /// Lets all later calls pass, even if the planned fault has not struck.
    pub fn heal(&self) {
        let mut state = STATE.lock();
        (state.planned, state.is_healed) = (None, true);
    }

    /// How many Vulkan objects there are of each kind, such as `"Pipeline"`.
    pub fn live(&self) -> BTreeMap<&'static str, i64> {
        STATE.lock().live.clone().into_iter().filter(|&(_, count)| count != 0).collect()
    }

    /// The bytes allocated from each of the card's heaps.
    pub fn heap_bytes(&self) -> Vec<u64> {
        STATE.lock().memories.heap_bytes()
    }

    /// Fails the test if the validation layer has spoken, or the card's memory was misused.
    #[track_caller]
    pub fn assert_valid(&self) {
        let messages = [self.log.messages(), STATE.lock().complaints.clone()].concat();
        assert!(messages.is_empty(), "after {:?}: {messages:#?}", self.struck());
    }

    /// As [`assert_valid`](Self::assert_valid), and also if any object is left.
    #[track_caller]
    pub fn assert_clean(&self) {
        self.assert_valid();
        assert_eq!(self.live(), BTreeMap::new(), "leaked after {:?}", self.struck());
    }
}

impl Drop for Interposer {
    fn drop(&mut self) {
        let is_empty = self.live().is_empty();
        let kept = std::mem::take(&mut STATE.lock().kept);
        if is_empty {
            // SAFETY: no object is left, and the device goes first.
            kept.into_iter().for_each(|kept| unsafe { kept.destroy() });
        }
    }
}
