//! What is probably not meant about a pass that is repeated.

use field_core::Diagnostic;

use super::turns::{Writes, Writing};
use super::values::LiveValue;
use super::{Binding, ProgramPlan, Review};
use crate::file::{Loop, Stored};

const RANDOM_FUNCTIONS: [&str; 4] =
    ["fieldRandomBits", "fieldRandomUniform", "fieldRandomNormal", "fieldPhilox"];
/// Parts of the names by which a shader with a generator of its own takes its counter.
const RANDOM_MEMBERS: [&str; 3] = ["seed", "rand", "rng"];

pub(super) fn advise(review: &Review<'_>, writes: &[Writes]) -> Vec<Diagnostic> {
    let (outline, mut advice) = (review.outline, Vec::new());
    let name = |stored| outline.file.name_of(stored);
    for (dispatch, around) in outline.script.dispatches_in_loops() {
        let (plan, program) = (&outline.programs[dispatch.program], dispatch.program);
        let calls_random = RANDOM_FUNCTIONS.iter().any(|function| review.programs[program].calls(function));
        advice.extend(same_random_numbers(plan, calls_random, &around));

        let ping_pongs =
            outline.file.stored().filter(|&(.., is_ping_pong)| is_ping_pong && !dispatch.is_setup);
        let advanced = ping_pongs.filter(|&(it, ..)| writes[program].to(it) == Some(Writing::FromPrevious));
        for (_, name, _) in
            advanced.filter(|&(it, ..)| !around.iter().any(|looping| looping.swap.contains(&it)))
        {
            let Some(looping) = around.iter().rfind(|looping| looping.may_repeat()) else { continue };
            let warning = looping.place.warning(format_args!(
                "{} is repeated and writes `{name}` from `{name}.previous`, which does not move on from one iteration to the next",
                plan.title()
            ));
            advice.push(warning.with_note(format_args!("add `swap = [\"{name}\"]`")));
        }
    }
    for (looping, body) in outline.script.loops() {
        let results = Vec::from_iter(
            body.primitives().filter_map(|index| Some(outline.file.primitives[index].result()?.half().of)),
        );
        let is_unwritten = |stored: &&Stored| {
            !results.contains(stored) && body.programs().all(|program| writes[program].to(**stored).is_none())
        };
        advice.extend(looping.swap.iter().filter(is_unwritten).map(|&stored| {
            looping.place.warning(format_args!("`swap` names `{}`, but no pass here writes it", name(stored)))
        }));
    }
    advice
}

fn same_random_numbers(plan: &ProgramPlan, calls_random: bool, around: &[&Loop]) -> Option<Diagnostic> {
    let binding_of = |wanted: &[LiveValue]| plan.bindings.iter().find(|it| it.expression.names_any(wanted));
    let Binding { member, place, .. } = binding_of(&[LiveValue::Step, LiveValue::Time])?;
    let is_random = calls_random || RANDOM_MEMBERS.iter().any(|part| member.to_lowercase().contains(part));
    // "iteration" tells apart those of the nearest repeat, and no others.
    let nearest = around.iter().rposition(|looping| looping.repeat.is_some());
    let untold = if binding_of(&[LiveValue::Iteration]).is_some() { &around[..nearest?] } else { around };
    let comes_round =
        untold.iter().any(|looping| looping.may_repeat()) && binding_of(&[LiveValue::Serial]).is_none();
    (is_random && comes_round).then(|| {
        let warning = place.warning(format_args!(
            "{} is repeated and draws random numbers from \"step\" alone, so its iterations get the same ones",
            plan.title()
        ));
        warning.with_note(format_args!("bind `{member}` to \"serial\", which counts every run of the pass"))
    })
}
