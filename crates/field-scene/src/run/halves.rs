//! A buffer or an image of a scene, which may be a ping-pong.

use field_core::Result;
use field_pingpong::PingPong;

/// The same handle twice, unless it is a ping-pong.
pub(super) struct Halves<T> {
    both: PingPong<T>,
    is_ping_pong: bool,
}

impl<T: Clone> Halves<T> {
    pub(super) fn new(is_ping_pong: bool, mut make: impl FnMut() -> Result<T>) -> Result<Self> {
        let both = if is_ping_pong {
            PingPong::try_from_fn(make)
        } else {
            make().map(|only| PingPong::from_fn(|| only.clone()))
        };
        Ok(Self { both: both?, is_ping_pong })
    }

    /// Each once.
    pub(super) fn distinct(&self) -> &[T] {
        &self.both.halves()[..1 + usize::from(self.is_ping_pong)]
    }

    pub(super) fn at(&self, previous: bool, step: u64) -> &T {
        if previous { self.both.read_at(step) } else { self.both.written_at(step) }
    }

    pub(super) fn newest_after(&self, steps: u64) -> &T {
        self.both.newest_after(steps)
    }

    /// The half to copy, as step 0 names it, and the one to copy it over.
    pub(super) fn to_mirror(&self, from_previous: bool) -> Option<(&T, &T)> {
        self.is_ping_pong.then(|| (self.at(from_previous, 0), self.at(!from_previous, 0)))
    }

    /// Each half's name in a checkpoint. A step need not write every element, so the older half matters too.
    pub(super) fn named(&self, name: &str, steps: u64) -> impl Iterator<Item = (String, &T)> + use<'_, T> {
        let older = self.is_ping_pong.then(|| (format!("{name}.previous"), self.both.written_at(steps)));
        std::iter::once((name.to_owned(), self.newest_after(steps))).chain(older)
    }
}
