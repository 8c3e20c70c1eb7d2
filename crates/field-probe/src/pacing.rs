//! How often snapshots are read and shown.

use std::num::NonZero;
use std::time::Instant;

use crossbeam_channel::Sender;

pub(crate) struct Pacing {
    pub(crate) max_read_hz: Option<f64>,
    pub(crate) max_display_hz: f64,
    pub(crate) has_display: bool,
    /// Someone polls or has a callback, and so wants every step.
    pub(crate) has_reader: bool,
    /// After every so many steps, the snapshot is held until it is taken.
    pub(crate) holds_every: Option<NonZero<u64>>,
    /// Taking this away stops the thread.
    pub(crate) wake: Option<Sender<()>>,
    last_read: Option<Instant>,
}

impl Default for Pacing {
    fn default() -> Self {
        Self {
            max_read_hz: None,
            max_display_hz: 5.0,
            has_display: false,
            has_reader: false,
            holds_every: None,
            wake: None,
            last_read: None,
        }
    }
}

impl Pacing {
    fn read_hz(&self) -> Option<f64> {
        self.max_read_hz.or((self.has_display && !self.has_reader).then_some(self.max_display_hz))
    }

    pub(crate) fn is_read_due(&mut self, now: impl FnOnce() -> Instant) -> bool {
        self.read_hz().is_none_or(|hz| is_due(&mut self.last_read, hz, now()))
    }

    /// The limit on cards, unless reading is no faster anyway.
    pub(crate) fn display_hz(&self) -> Option<f64> {
        self.read_hz().is_none_or(|hz| hz > self.max_display_hz).then_some(self.max_display_hz)
    }

    pub(crate) fn wake_consumers(&self) {
        // A full channel means that the thread will wake anyway.
        let _ = self.wake.as_ref().map(|wake| wake.try_send(()));
    }
}

pub(crate) fn is_due(last: &mut Option<Instant>, hz: f64, now: Instant) -> bool {
    let is_due = last.is_none_or(|last| (now - last).as_secs_f64() * hz >= 1.0);
    if is_due {
        *last = Some(now);
    }
    is_due
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn reads_in_a_second(mut pacing: Pacing) -> usize {
        let start = Instant::now();
        (0..1000).filter(|&ms| pacing.is_read_due(|| start + Duration::from_millis(ms))).count()
    }

    #[test]
    fn only_a_display_or_a_limit_slows_reading() {
        assert_eq!(reads_in_a_second(Pacing::default()), 1000);
        assert_eq!(reads_in_a_second(Pacing { has_display: true, ..Pacing::default() }), 5);
        assert_eq!(
            reads_in_a_second(Pacing { has_display: true, has_reader: true, ..Pacing::default() }),
            1000
        );
        assert_eq!(
            reads_in_a_second(Pacing { has_reader: true, max_read_hz: Some(20.0), ..Pacing::default() }),
            20
        );
    }

    #[test]
    fn cards_are_limited_only_where_reads_outrun_them() {
        assert_eq!(Pacing { has_display: true, ..Pacing::default() }.display_hz(), None);
        assert_eq!(
            Pacing { has_display: true, has_reader: true, ..Pacing::default() }.display_hz(),
            Some(5.0)
        );
    }
}
