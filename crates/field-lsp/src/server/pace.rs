//! Keeps the refreshes of the editor to five a second, whatever asks for them.

use std::time::Instant;

use crate::run::REFRESH_EVERY;

pub(super) struct Pace {
    earliest: Instant,
    is_wanted: bool,
}

impl Pace {
    pub(super) fn new(now: Instant) -> Self {
        Self { earliest: now, is_wanted: false }
    }

    pub(super) fn want(&mut self) {
        self.is_wanted = true;
    }

    pub(super) fn due(&self) -> Option<Instant> {
        self.is_wanted.then_some(self.earliest)
    }

    pub(super) fn done(&mut self, now: Instant) {
        *self = Self::new(now + REFRESH_EVERY);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_second_of_constant_wishes_gives_five_refreshes() {
        let start = Instant::now();
        let (mut pace, mut refreshes) = (Pace::new(start), 0);
        assert_eq!(pace.due(), None);
        for now in (0..1000).map(|millis| start + Duration::from_millis(millis)) {
            pace.want();
            if pace.due().is_some_and(|due| due <= now) {
                pace.done(now);
                refreshes += 1;
            }
        }
        assert_eq!(refreshes, 5);
    }
}
