//! Spreads a scene's compiles over a few threads.

use std::thread;

use parking_lot::Mutex;

const MOST_THREADS: usize = 4;
/// Drivers compile on the calling thread, and expect as much stack as a main thread has.
const STACK_BYTES: usize = 64 << 20;

/// The results in order. After an error no more work is begun, so there may be fewer. Another thread is worth starting
/// for each `share` items.
pub(crate) fn map<T: Send, R: Send, E: Send>(
    items: Vec<T>,
    share: usize,
    work: impl Fn(T) -> Result<R, E> + Sync,
) -> Vec<Result<R, E>> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let threads = items.len().div_ceil(share).min(cores).min(MOST_THREADS);
    let (left, done) = (Mutex::new(items.into_iter().enumerate()), Mutex::new(Vec::new()));
    let next = || left.lock().next();
    let serve = || {
        while let Some((index, item)) = next() {
            let result = work(item);
            if result.is_err() {
                left.lock().by_ref().for_each(drop);
            }
            done.lock().push((index, result));
        }
    };
    thread::scope(|scope| {
        // Where a thread cannot be had, fewer do the same work.
        (1..threads)
            .for_each(|_| _ = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, serve));
        serve();
    });
    let mut done = done.into_inner();
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}
