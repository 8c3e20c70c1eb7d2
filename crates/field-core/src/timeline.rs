//! Tick arithmetic and the queue of things that wait for a tick. It knows nothing of Vulkan.

use std::collections::VecDeque;

pub(crate) struct Timeline<T> {
    recording: u64,
    /// The last tick whose results can be trusted. It stops at a failure.
    finished: u64,
    /// The last tick that no longer touches its resources. It goes on after a failure.
    released: u64,
    failure: Option<Failure>,
    retired: VecDeque<(u64, T)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Failure {
    Lost,
    Timeout,
}

impl<T> Timeline<T> {
    pub(crate) fn new() -> Self {
        Self { recording: 0, finished: 0, released: 0, failure: None, retired: VecDeque::new() }
    }

    pub(crate) fn recording(&self) -> u64 {
        self.recording
    }

    pub(crate) fn finished(&self) -> u64 {
        self.finished
    }

    pub(crate) fn failure(&self) -> Option<Failure> {
        self.failure
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.released == self.recording
    }

    /// Returns false for a tick that is older than the last one, or has finished.
    pub(crate) fn begin(&mut self, tick: u64) -> bool {
        let in_order = tick >= self.recording && tick > self.released;
        if in_order {
            self.recording = tick;
        }
        in_order
    }

    pub(crate) fn finish(&mut self, tick: u64) {
        self.released = self.released.max(tick.min(self.recording));
        if self.failure.is_none() {
            self.finished = self.released;
        }
    }

    pub(crate) fn fail(&mut self, failure: Failure) {
        self.failure.get_or_insert(failure);
    }

    pub(crate) fn retire(&mut self, item: T) {
        self.retired.push_back((self.recording, item));
    }

    pub(crate) fn pop_released(&mut self) -> Option<T> {
        self.retired.pop_front_if(|(tick, _)| *tick <= self.released).map(|(_, item)| item)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_waits_for_the_tick_being_recorded() {
        let mut timeline = Timeline::new();
        assert!(timeline.begin(1) && timeline.begin(2));
        timeline.retire("buffer");
        timeline.finish(1);
        assert_eq!(timeline.pop_released(), None);
        timeline.finish(2);
        assert_eq!(timeline.pop_released(), Some("buffer"));
        assert!(timeline.is_idle());
    }

    #[test]
    fn ticks_never_go_back() {
        let mut timeline = Timeline::<()>::new();
        assert!(!timeline.begin(0));
        assert!(timeline.begin(5) && timeline.begin(5));
        assert!(!timeline.begin(4));
        timeline.finish(u64::MAX);
        assert_eq!(timeline.finished(), 5);
        assert!(!timeline.begin(5));
    }

    #[test]
    fn after_a_failure_resources_are_released_but_results_never_arrive() {
        let mut timeline = Timeline::new();
        assert!(timeline.begin(1));
        timeline.retire("buffer");
        timeline.fail(Failure::Timeout);
        timeline.fail(Failure::Lost);
        timeline.finish(1);
        assert_eq!((timeline.finished(), timeline.failure()), (0, Some(Failure::Timeout)));
        assert_eq!(timeline.pop_released(), Some("buffer"));
    }
}
