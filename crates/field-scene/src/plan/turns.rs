//! When the halves of a ping-pong change places, which is here called a turn.
//!
//! A ping-pong that no pass swaps turns at the start of each step, unless the passes that would make its next state
//! are skipped or nothing writes it. One that a pass swaps turns before each iteration of that pass. Until its first
//! turn in a step, a ping-pong is *held*: both of its names give the newest half.

use super::views::View;
use super::{Operation, Outline, Script};
use crate::file::{Count, Half, Loop, Stored};

/// How a program writes a ping-pong's plain name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Writing {
    /// With no use for `.previous`.
    Alone,
    /// From both halves.
    FromBoth,
    /// From `.previous`, which must then be another half.
    FromPrevious,
}

/// What one program writes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Writes {
    plain: Vec<(Stored, Writing)>,
    either_half: Vec<Stored>,
}

impl Writes {
    pub(super) fn of(views: &[View]) -> Self {
        let of_half = |of, previous| views.iter().filter(move |view| view.half == Half { of, previous });
        // A blend reads the image that it goes into, but a draw can never have that bound as well.
        let reads_first =
            |view: &View| view.ty.is_some() && view.access.is_some_and(|access| access.reads_first);
        let written =
            || views.iter().filter(|view| view.may_write() || view.is_bare_address()).map(|view| view.half);
        let writing = |of| match of_half(of, true).next() {
            None => Writing::Alone,
            Some(_) if of_half(of, false).any(reads_first) => Writing::FromBoth,
            Some(_) => Writing::FromPrevious,
        };
        Self {
            plain: written().filter(|half| !half.previous).map(|half| (half.of, writing(half.of))).collect(),
            either_half: written().map(|half| half.of).collect(),
        }
    }

    pub(crate) fn to(&self, stored: Stored) -> Option<Writing> {
        self.plain.iter().find(|(written, _)| *written == stored).map(|&(_, writing)| writing)
    }
}

/// What runs in one step, or in the setup.
#[derive(Clone, Copy)]
pub(crate) struct Schedule<'a> {
    pub(crate) step: u64,
    /// Each knob as a count. They are read once, so that another thread cannot change one within the step.
    pub(crate) counts: &'a [u32],
    /// By program.
    pub(crate) writes: &'a [Writes],
}

impl Schedule<'_> {
    pub(crate) fn iterations(&self, looping: &Loop) -> u32 {
        let value = |count| match count {
            None => 1,
            Some(Count::Fixed(count)) => count,
            Some(Count::Knob(knob)) => self.counts[knob],
        };
        if self.step.is_multiple_of(value(looping.every).into()) { value(looping.repeat) } else { 0 }
    }

    pub(crate) fn turns_at_start(&self, outline: &Outline, stored: Stored) -> bool {
        let script = &outline.script;
        // As `.previous`, by the picture's draws, or through a stored address.
        let is_written_otherwise = || {
            let writes_it = |program: usize| self.writes[program].either_half.contains(&stored);
            script.step.has_program(&writes_it)
                || script.picture.has_program(&writes_it)
                || outline.address_use.is_any()
        };
        !script.is_swapped(stored) && self.renews(&script.step, stored).unwrap_or_else(is_written_otherwise)
    }

    /// The ping-pongs that must not be held while a program runs. One that reads both halves gets two, as it would without
    /// any swap, unless it comes after a swap whose result it is to find under the plain name.
    pub(crate) fn needing_two_halves(&self, script: &Script, program: usize) -> impl Iterator<Item = Stored> {
        let follows_a_swap =
            move |stored| script.swaps.iter().any(|&(swapped, first)| swapped == stored && first <= program);
        self.writes[program].plain.iter().filter_map(move |&(stored, writing)| match writing {
            Writing::FromPrevious => Some(stored),
            Writing::FromBoth if !follows_a_swap(stored) => Some(stored),
            _ => None,
        })
    }

    /// Whether these operations will make a next state. A pass that only amends the state does not count beside one
    /// that makes it from the last. It is `None` if nothing in them could write it.
    pub(crate) fn renews(&self, operation: &Operation, stored: Stored) -> Option<bool> {
        [Writing::FromBoth, Writing::Alone]
            .into_iter()
            .find_map(|least| self.will_write(operation, stored, least))
    }

    fn will_write(&self, operation: &Operation, stored: Stored, least: Writing) -> Option<bool> {
        let writing = match *operation {
            Operation::Sequence(ref parts) => {
                return parts.iter().map(|part| self.will_write(part, stored, least)).max().flatten();
            }
            Operation::Repeat(ref looping, ref body) => {
                return self.will_write(body, stored, least).map(|will| will && self.iterations(looping) > 0);
            }
            Operation::Zero(half) | Operation::Primitive { result: Some(half), .. } => {
                (half == Half { of: stored, previous: false }).then_some(Writing::Alone)
            }
            _ => operation.program().and_then(|program| self.writes[program].to(stored)),
        };
        (writing >= Some(least)).then_some(true)
    }
}
