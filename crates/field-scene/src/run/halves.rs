//! A buffer or an image of a scene, which may be a ping-pong. `plan/turns.rs` says when its halves change places.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use field_core::Result;
use field_pingpong::SwapPair;

/// The same handle twice, unless it is a ping-pong.
pub(super) struct Halves<T> {
    both: SwapPair<T>,
    is_ping_pong: bool,
    /// Whether `.previous` gives the newest half too.
    is_held: AtomicBool,
    has_odd_turns_in_step: AtomicBool,
}

/// What a step does to the halves of either kind.
pub(super) trait Turns {
    /// Begins a step, in which it is held until it turns.
    fn begin_step(&self);
    fn turn(&self);
    fn turn_if_held(&self);
    /// `has_run` is false for a step of which nothing could be recorded, which is taken back.
    fn end_step(&self, has_run: bool);
}

impl<T> Turns for Halves<T> {
    fn begin_step(&self) {
        self.is_held.store(true, Relaxed);
        self.has_odd_turns_in_step.store(false, Relaxed);
    }

    fn turn(&self) {
        self.both.swap();
        self.is_held.store(false, Relaxed);
        self.has_odd_turns_in_step.fetch_xor(true, Relaxed);
    }

    fn turn_if_held(&self) {
        if self.is_held.load(Relaxed) {
            self.turn();
        }
    }

    fn end_step(&self, has_run: bool) {
        if !has_run && self.has_odd_turns_in_step.load(Relaxed) {
            self.turn();
        }
        self.is_held.store(false, Relaxed);
    }
}

impl<T: Clone> Halves<T> {
    pub(super) fn new(is_ping_pong: bool, mut make: impl FnMut() -> Result<T>) -> Result<Self> {
        let both = if is_ping_pong {
            SwapPair::try_from_fn(make)
        } else {
            make().map(|only| SwapPair::from_fn(|| only.clone()))
        };
        Ok(Self::of(both?, is_ping_pong))
    }

    /// The same storage, for a scene that takes over from this one.
    pub(super) fn share(&self) -> Self {
        Self::of(self.both.clone(), self.is_ping_pong)
    }

    fn of(both: SwapPair<T>, is_ping_pong: bool) -> Self {
        Self { both, is_ping_pong, is_held: false.into(), has_odd_turns_in_step: false.into() }
    }

    /// Each once.
    pub(super) fn distinct(&self) -> &[T] {
        &self.both.halves()[..1 + usize::from(self.is_ping_pong)]
    }

    /// What a binding gets now.
    pub(super) fn at(&self, previous: bool) -> &T {
        if previous && !self.is_held.load(Relaxed) { self.both.older() } else { self.newest() }
    }

    pub(super) fn newest(&self) -> &T {
        self.both.newest()
    }

    /// The half to copy, and the one to copy it over.
    pub(super) fn to_mirror(&self, from_previous: bool) -> Option<(&T, &T)> {
        self.is_ping_pong.then(|| (self.at(from_previous), self.at(!from_previous)))
    }

    /// Each of its halves, with the half of `old` that it continues.
    pub(super) fn continuing<'a>(&'a self, old: &'a Self) -> impl Iterator<Item = (&'a T, &'a T)> {
        [false, true]
            .into_iter()
            .take(self.distinct().len())
            .map(|previous| (self.at(previous), old.at(previous)))
    }

    /// Each half's name in a checkpoint. A step need not write every element, so the older half matters too.
    pub(super) fn named(&self, name: &str) -> impl Iterator<Item = (String, &T)> + use<'_, T> {
        let older = self.is_ping_pong.then(|| (format!("{name}.previous"), self.both.older()));
        std::iter::once((name.to_owned(), self.newest())).chain(older)
    }
}
