//! The thread that hands snapshots to callbacks.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use field_core::card::Card;
use field_core::{Error, Instrument, Result};

use crate::ProbeSnapshot;
use crate::pacing::is_due;
use crate::recording::ProbeRecording;

/// How often the thread looks for a snapshot that is on its way.
const POLL: Duration = Duration::from_millis(1);

pub(crate) enum Consumer {
    Snapshots(Box<dyn FnMut(&ProbeSnapshot) + Send>),
    Cards(Box<dyn FnMut(&Card) + Send>),
}

pub(crate) struct ReadbackThread {
    pub(crate) consumers: Sender<Consumer>,
    thread: JoinHandle<()>,
}

impl ReadbackThread {
    pub(crate) fn start(recording: &Arc<ProbeRecording>) -> Result<Self> {
        let ((wake, woken), (consumers, added)) =
            (crossbeam_channel::bounded(1), crossbeam_channel::unbounded());
        let mut delivery = Delivery {
            recording: recording.clone(),
            added,
            consumers: Vec::new(),
            card: None,
            last_card: None,
        };
        let mut state = recording.state.lock();
        if let Some(last) = &state.last_step {
            last.storage.delivered.store(last.storage.ring.last_sequence(), Relaxed);
        }
        let thread = std::thread::Builder::new()
            .name("field-probe".into())
            .spawn(move || delivery.run(&woken))
            .map_err(|error| {
                Error::OutOfMemory(format!("the probe's readback thread could not start: {error}"))
            })?;
        state.pacing.wake = Some(wake);
        Ok(Self { consumers, thread })
    }

    /// Waits for the callback that is running, if any. `Pacing::wake` must be gone.
    pub(crate) fn join(self) {
        // A callback may have dropped the last handle itself.
        if self.thread.thread().id() != std::thread::current().id() {
            let _ = self.thread.join();
        }
    }
}

struct Delivery {
    recording: Arc<ProbeRecording>,
    added: Receiver<Consumer>,
    consumers: Vec<Consumer>,
    card: Option<Card>,
    last_card: Option<Instant>,
}

impl Delivery {
    fn run(&mut self, woken: &Receiver<()>) {
        while woken.recv().is_ok() {
            // The loop ends when nothing is on its way, or ever will be.
            while let Ok(Some(delivered)) = self.deliver_next() {
                if !delivered && woken.recv_timeout(POLL) == Err(RecvTimeoutError::Disconnected) {
                    return;
                }
            }
        }
    }

    /// Whether the next snapshot had arrived, or `None` if there is no next.
    fn deliver_next(&mut self) -> Result<Option<bool>> {
        let state = self.recording.state.lock();
        let Some(last) = state.last_step.clone().filter(|_| state.pacing.wake.is_some()) else {
            return Ok(None);
        };
        let (storage, remembering, display_hz) = (last.storage, state.remembering, state.pacing.display_hz());
        drop(state);
        let delivered = storage.delivered.load(Relaxed);
        if delivered == storage.ring.last_sequence() {
            return Ok(None);
        }
        self.recording.device().poll()?;
        let Some(entry) = storage.ring.oldest(delivered)? else { return Ok(Some(false)) };
        storage.delivered.store(entry.sequence, Relaxed);
        let snapshot = ProbeSnapshot::decode(&self.recording.title, entry.step, &entry.words, remembering);

        self.consumers.extend(self.added.try_iter());
        let wants_card = self.consumers.iter().any(|consumer| matches!(consumer, Consumer::Cards(_)))
            && display_hz.is_none_or(|hz| is_due(&mut self.last_card, hz, Instant::now()));
        if wants_card {
            let card = snapshot.card();
            self.card =
                Some(if let Some(previous) = &self.card { card.compared_with(previous) } else { card });
        }
        for consumer in &mut self.consumers {
            // A panic has been reported by its hook, and costs only this snapshot.
            let _ = catch_unwind(AssertUnwindSafe(|| match (consumer, &self.card) {
                (Consumer::Snapshots(take), _) => take(&snapshot),
                (Consumer::Cards(show), Some(card)) if wants_card => show(card),
                (Consumer::Cards(_), _) => {}
            }));
        }
        Ok(Some(true))
    }
}
