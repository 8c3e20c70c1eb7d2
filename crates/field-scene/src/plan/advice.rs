//! What is allowed, but probably not meant. It is asked when a scene is loaded, and again after each reload.

use std::sync::Arc;

use field_core::Diagnostic;
use field_program::Prepared;
use field_slot::Modules;

use super::views::View;
use super::{Outline, Values, Writes, loop_advice, primitive, stride, structs};
use crate::file::Stored;

/// A scene with the code that its programs have now.
pub(crate) struct Review<'a> {
    pub(crate) outline: &'a Outline,
    pub(crate) programs: Vec<&'a Arc<Prepared>>,
}

pub(crate) fn advise(outline: &Outline, programs: &[Modules], values: &Values) -> Vec<Diagnostic> {
    let review = Review { outline, programs: programs.iter().map(Modules::prepared).collect() };
    let (mut views, mut writes) = (Vec::new(), Vec::new());
    for (index, (plan, prepared)) in outline.programs.iter().zip(&review.programs).enumerate() {
        let own = plan.views_of_edited(index, prepared, &outline.file, values);
        writes.push(Writes::of(&own));
        views.extend(own);
    }
    let mut advice = loop_advice::advise(&review, &writes);
    advice.extend(primitive::advise(outline, &writes));
    for (stored, name, is_ping_pong) in outline.file.stored() {
        let views: Vec<_> = views.iter().filter(|view| view.half.of == stored).collect();
        if let Stored::Buffer(index) = stored {
            let (buffer, packing) = (&outline.buffers()[index], &outline.packings[index]);
            advice.extend(views.iter().flat_map(|view| stride::doubts(buffer, packing, view)));
            advice.extend(views.iter().filter_map(|view| structs::doubt(buffer, packing, view)));
        }
        if is_ping_pong {
            advice.extend(Halves { outline, stored, name, views: &views }.mistakes());
        }
    }
    advice.extend(outline.file.instruments.0.iter().flat_map(|instrument| instrument.advise(&review)));
    advice
}

/// How the programs use the halves of one ping-pong.
struct Halves<'a> {
    outline: &'a Outline,
    stored: Stored,
    name: &'a str,
    views: &'a [&'a View],
}

/// What one pass does to one half.
#[derive(Default)]
struct Use<'a> {
    is_bound: bool,
    /// The first binding through which it reads what was there before, and the first through which it writes.
    read: Option<&'a View>,
    write: Option<&'a View>,
}

impl Halves<'_> {
    fn mistakes(&self) -> Vec<Diagnostic> {
        let aliased: Vec<_> =
            (0..self.outline.programs.len()).filter_map(|program| self.aliased(program)).collect();
        // Where a member holds several buffers, what happens to each is not known.
        if !aliased.is_empty() || self.views.iter().any(|view| view.access.is_none()) {
            return aliased;
        }
        let mut loops = self.outline.script.loops().into_iter();
        let is_cleared = loops.any(|(looping, _)| looping.clear.iter().any(|half| half.of == self.stored));
        let mut results =
            self.outline.file.primitives.iter().filter(|it| !it.is_setup).filter_map(|it| it.result());
        if is_cleared || results.any(|result| result.half().of == self.stored) {
            return Vec::new();
        }
        let step: Vec<_> = self
            .outline
            .script
            .step
            .programs()
            .map(|pass| [false, true].map(|it| self.use_of(pass, it)))
            .collect();
        let stale_read = self.stale_read(&step).filter(|_| !self.outline.script.is_swapped(self.stored));
        stale_read.into_iter().chain(self.lost_writes(&step)).collect()
    }

    fn use_of(&self, program: usize, previous: bool) -> Use<'_> {
        let views = || {
            self.views
                .iter()
                .copied()
                .filter(|view| (view.program, view.half.previous) == (program, previous))
        };
        Use {
            is_bound: views().next().is_some(),
            read: views().find(|view| view.access.is_some_and(|access| access.reads_first)),
            write: views().find(|view| view.access.is_some_and(|access| access.writes)),
        }
    }

    /// One half is both a pass's source and its destination.
    fn aliased(&self, program: usize) -> Option<Diagnostic> {
        let only = |wanted: (bool, bool)| {
            let own = self.views.iter().filter(move |view| view.program == program);
            own.filter(move |view| view.access.is_some_and(|access| (access.reads, access.writes) == wanted))
        };
        let (from, to) = only((true, false))
            .find_map(|from| Some((from, only((false, true)).find(|to| to.half == from.half)?)))?;
        let name = self.name;
        let warning = from.place.warning(format_args!(
            "{} only reads `{}` and only writes `{}`, but both are the same half of `{name}`, so it may read what it has \
             just overwritten",
            self.title(from),
            from.member,
            to.member
        ));
        Some(warning.with_note(format_args!(
            "bind `{}` to \"{name}.previous\", and `{}` to \"{name}\"",
            from.member, to.member
        )))
    }

    /// A step starts by reading the half that it is to write, as if there were only one. A pass that has both halves may
    /// well want the state of two steps ago, as a wave equation does.
    fn stale_read(&self, step: &[[Use<'_>; 2]]) -> Option<Diagnostic> {
        let [current, previous] =
            step.iter().find(|[current, _]| current.read.or(current.write).is_some())?;
        let is_written = |half: usize| step.iter().any(|uses| uses[half].write.is_some());
        let read = current.read.filter(|_| !previous.is_bound && is_written(0) && !is_written(1))?;
        let name = self.name;
        let warning = read.place.warning(format_args!(
            "{} reads `{name}` before this step has written it, and a ping-pong's half then holds what it did two steps ago",
            self.title(read)
        ));
        Some(warning.with_note(format_args!(
            "read \"{name}.previous\", or leave `ping-pong` out to update it in place"
        )))
    }

    /// Two passes each make the next state from the last, so the later undoes the earlier.
    fn lost_writes(&self, step: &[[Use<'_>; 2]]) -> Vec<Diagnostic> {
        let (name, mut earlier, mut warnings) = (self.name, None, Vec::new());
        let script = &self.outline.script;
        for (program, [current, previous]) in script.step.programs().zip(step) {
            let advance = current.write.filter(|_| previous.read.is_some());
            if current.read.is_some() || script.swaps.contains(&(self.stored, program)) {
                earlier = None;
            } else if let Some((earlier, later)) = earlier.zip(advance) {
                let warning = later.place.warning(format_args!(
                    "{} writes `{name}` from `{name}.previous`, as {} did, so it may overwrite that pass's result without \
                     seeing it",
                    self.title(later),
                    self.title(earlier)
                ));
                warnings.push(warning.with_note(
                    format_args!("the halves do not swap between the two; give each its own `swap = [\"{name}\"]`, or the first one's result a buffer of its own"),
                ));
            }
            earlier = advance.or(earlier);
        }
        warnings
    }

    fn title(&self, view: &View) -> String {
        self.outline.programs[view.program].title()
    }
}
