//! The background threads, which all the live shaders of a process share. They end with the last of those.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Instant;

use field_core::{Error, Result};
use parking_lot::{Condvar, Mutex};

const MOST_THREADS: usize = 4;
/// Drivers compile on the calling thread, and expect as much stack as a main thread has.
const STACK_BYTES: usize = 64 << 20;

/// One shader's background work. Only one thread has it at a time.
pub(crate) trait Duty: Send {
    /// Does what there is to do, and says when it wants its next turn if nothing wakes it.
    fn take_turn(&mut self) -> Option<Instant>;
}

type Seat = Arc<Mutex<Option<Box<dyn Duty>>>>;

struct Roster {
    seats: Vec<Seat>,
    /// Counts the calls of [`wake`], so that one that comes during a round is not missed.
    wakes: u64,
}

static ROSTER: Mutex<Roster> = Mutex::new(Roster { seats: Vec::new(), wakes: 0 });
static WOKEN: Condvar = Condvar::new();
/// Held, before the roster, while a seat is added or removed.
static THREADS: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());

/// A duty's place among the others. Dropping it waits for the duty's turn to end, and drops the duty.
pub(crate) struct Membership(Seat);

pub(crate) fn join(duty: impl Duty + 'static) -> Result<Membership> {
    let membership = Membership(Arc::new(Mutex::new(Some(Box::new(duty)))));
    let mut threads = THREADS.lock();
    let mut roster = ROSTER.lock();
    roster.seats.push(membership.0.clone());
    let wanted = roster.seats.len().min(MOST_THREADS);
    drop(roster);
    if threads.len() < wanted {
        match thread::Builder::new().name("field-slot".into()).stack_size(STACK_BYTES).spawn(serve) {
            Ok(thread) => threads.push(thread),
            Err(error) if threads.is_empty() => {
                return Err(Error::OutOfMemory(format!("cannot start a thread: {error}")));
            }
            // Fewer threads do the same work.
            Err(_) => {}
        }
    }
    wake();
    Ok(membership)
}

/// Gives every duty a turn soon.
pub(crate) fn wake() {
    ROSTER.lock().wakes += 1;
    WOKEN.notify_one();
}

fn serve() {
    let mut roster = ROSTER.lock();
    while !roster.seats.is_empty() {
        let (seats, wakes) = (roster.seats.clone(), roster.wakes);
        drop(roster);
        let next_turn = seats.iter().filter_map(give_turn).min();
        roster = ROSTER.lock();
        if roster.wakes == wakes {
            match next_turn {
                Some(deadline) => _ = WOKEN.wait_until(&mut roster, deadline),
                None => WOKEN.wait(&mut roster),
            }
        }
    }
}

fn give_turn(seat: &Seat) -> Option<Instant> {
    // Another thread may be in a long compile here, so this one comes back: that one's round has stalled.
    let Some(mut seat) = seat.try_lock() else { return Some(Instant::now() + crate::watch::PERIOD) };
    let duty = seat.as_mut()?;
    catch_unwind(AssertUnwindSafe(|| duty.take_turn())).unwrap_or_else(|_| {
        *seat = None;
        None
    })
}

impl Drop for Membership {
    fn drop(&mut self) {
        let duty = self.0.lock().take();
        drop(duty);
        let mut threads = THREADS.lock();
        let mut roster = ROSTER.lock();
        roster.seats.retain(|seat| !Arc::ptr_eq(seat, &self.0));
        if roster.seats.is_empty() {
            roster.wakes += 1;
            drop(roster);
            WOKEN.notify_all();
            // They have used the driver, which its owner may unload next.
            threads.drain(..).for_each(|thread| _ = thread.join());
        }
    }
}
