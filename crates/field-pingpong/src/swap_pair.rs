use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::PingPong;

/// Two copies of a state that change places when they are told to: many times a step for a solver, or not at all.
///
/// Clones are handles to the same pair.
#[derive(Debug)]
pub struct SwapPair<T>(Arc<Shared<T>>);

#[derive(Debug)]
struct Shared<T> {
    halves: PingPong<T>,
    has_odd_swaps: AtomicBool,
}

impl<T> SwapPair<T> {
    /// Calls `make_half` twice. The first is the newest.
    pub fn from_fn(make_half: impl FnMut() -> T) -> Self {
        PingPong::from_fn(make_half).into()
    }

    /// Like [`from_fn`](Self::from_fn), for halves that can fail to be made.
    ///
    /// # Errors
    /// The first error of `make_half`.
    pub fn try_from_fn<E>(make_half: impl FnMut() -> Result<T, E>) -> Result<Self, E> {
        PingPong::try_from_fn(make_half).map(Self::from)
    }

    /// Call it before each pass that makes a new state: the newest half becomes the older one, for that pass to read.
    pub fn swap(&self) {
        self.0.has_odd_swaps.fetch_xor(true, Relaxed);
    }

    /// The half that was written since the last swap, or is about to be.
    pub fn newest(&self) -> &T {
        self.0.halves.read_at(self.0.has_odd_swaps.load(Relaxed).into())
    }

    /// The other half.
    pub fn older(&self) -> &T {
        self.0.halves.written_at(self.0.has_odd_swaps.load(Relaxed).into())
    }

    /// Both halves, in an order that swaps do not change.
    pub fn halves(&self) -> &[T; 2] {
        self.0.halves.halves()
    }
}

impl<T: Clone + Send + Sync + 'static> SwapPair<T> {
    /// [`newest`](Self::newest) as a closure, to bind once. It ignores the step.
    pub fn current(&self) -> impl Fn(u64) -> T + Send + 'static + use<T> {
        let pair = self.clone();
        move |_| pair.newest().clone()
    }

    /// [`older`](Self::older) as a closure, to bind once. It ignores the step.
    pub fn previous(&self) -> impl Fn(u64) -> T + Send + 'static + use<T> {
        let pair = self.clone();
        move |_| pair.older().clone()
    }
}

impl<T> From<PingPong<T>> for SwapPair<T> {
    fn from(halves: PingPong<T>) -> Self {
        Self(Arc::new(Shared { halves, has_odd_swaps: false.into() }))
    }
}

impl<T> Clone for SwapPair<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
