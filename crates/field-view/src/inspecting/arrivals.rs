//! Asks for figures, and decodes them on another thread, since those of a long shader take longer than a frame.

use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use field_core::{Recorder, Result};
use field_inspect::{Capture, Inspection, Inspector, Spot};

use super::Thumbnail;

const ASK_EVERY: Duration = Duration::from_millis(200);
/// A request is never answered if the program clears its inspector meanwhile.
const ASK_AGAIN_AFTER: Duration = Duration::from_secs(2);

/// A captured value, and the component of it to show.
pub(super) type Subject = (Spot, Option<usize>);

#[derive(Clone)]
pub(crate) struct Arrival {
    pub(crate) inspection: Arc<Inspection>,
    pub(crate) thumbnail: Option<Arc<Thumbnail>>,
    subject: Option<Subject>,
}

#[derive(Default)]
pub(super) struct Arrivals {
    pub(super) newest: Option<Arrival>,
    /// Set to ask as soon as may be.
    pub(super) is_urgent: bool,
    asked_at: Option<Instant>,
    is_awaited: bool,
    decoder: Option<JoinHandle<Option<Arrival>>>,
}

impl Arrival {
    pub(crate) fn capture(&self) -> Option<&Capture> {
        let (spot, _) = self.subject.as_ref()?;
        self.inspection.captures.iter().find(|capture| capture.spot() == spot)
    }

    pub(super) fn shows(&self, spot: &Spot) -> bool {
        self.subject.as_ref().is_some_and(|(own, _)| own == spot)
    }
}

impl Arrivals {
    pub(super) fn ask_if_due(&mut self, inspector: &Inspector, recorder: &Recorder) -> Result<()> {
        let pause = match (self.is_awaited, self.is_urgent) {
            (true, _) => ASK_AGAIN_AFTER,
            (false, true) => Duration::ZERO,
            (false, false) => ASK_EVERY,
        };
        if self.decoder.is_none() && self.asked_at.is_none_or(|at| at.elapsed() >= pause) {
            inspector.request(recorder)?;
            (self.asked_at, self.is_awaited, self.is_urgent) = (Some(Instant::now()), true, false);
        }
        Ok(())
    }

    /// Says whether there is a new arrival. It never waits.
    pub(super) fn collect(&mut self, inspector: &Inspector, subject: Option<Subject>) -> bool {
        if let Some(decoder) = self.decoder.take_if(|decoder| decoder.is_finished()) {
            let arrival = decoder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            let Some(arrival) = arrival else { return false };
            (self.newest, self.is_awaited) = (Some(arrival), false);
            return true;
        }
        if self.is_awaited && self.decoder.is_none() {
            let (inspector, known) =
                (inspector.clone(), self.newest.as_ref().map(|it| it.inspection.clone()));
            let builder = std::thread::Builder::new().name("field-view".into());
            // If no thread can be started, the next frame tries again.
            self.decoder = builder.spawn(move || decode(&inspector, known, subject)).ok();
        }
        false
    }
}

impl Drop for Arrivals {
    fn drop(&mut self) {
        // A panic there has been reported by its hook.
        let _ = self.decoder.take().map(JoinHandle::join);
    }
}

fn decode(
    inspector: &Inspector,
    known: Option<Arc<Inspection>>,
    subject: Option<Subject>,
) -> Option<Arrival> {
    let inspection = inspector.latest().filter(|new| known.is_none_or(|known| !Arc::ptr_eq(&known, new)))?;
    let lane = subject.as_ref().and_then(|(_, lane)| *lane);
    let mut arrival = Arrival { inspection, thumbnail: None, subject };
    arrival.thumbnail = arrival
        .capture()
        .map(|it| Thumbnail::new(&it.picture(lane.filter(|&lane| lane < it.lanes()))).into());
    Some(arrival)
}
