//! Copies on the host. One core cannot draw all of the memory's bandwidth, so a long copy is shared by two.

use std::thread;

use parking_lot::Mutex;

/// From this size on, starting a thread costs a small part of what it saves.
const SHARED_FROM: usize = 16 << 20;

/// The slices have the same length.
pub(crate) fn copy(from: &[u8], to: &mut [u8]) {
    if from.len() < SHARED_FROM {
        return to.copy_from_slice(from);
    }
    let half = from.len().div_ceil(2);
    let halves = Mutex::new(from.chunks(half).zip(to.chunks_mut(half)));
    let next = || halves.lock().next();
    let work = || std::iter::from_fn(next).for_each(|(from, to)| to.copy_from_slice(from));
    thread::scope(|scope| {
        // If the helper is late, or cannot be started, this thread copies both halves.
        let _ = thread::Builder::new().name("field-memory".into()).spawn_scoped(scope, work);
        work();
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_arrives_on_both_sides_of_the_threshold() {
        let from = Vec::from_iter(1..=251_u8).repeat(SHARED_FROM / 251 + 2);
        for len in [0, SHARED_FROM - 1, SHARED_FROM, SHARED_FROM + 1] {
            let mut to = vec![0; len];
            copy(&from[..len], &mut to);
            assert!(to == from[..len], "{len}");
        }
    }
}
