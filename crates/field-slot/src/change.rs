//! One save is one change. Every shader that uses a saved file takes it, or none does.

use std::sync::Arc;

use field_core::Diagnostic;
use field_glsl::FileRead;
use parking_lot::{MappedMutexGuard, MutexGuard};

use crate::bind::Make;
use crate::job::{Job, Outcome};
use crate::member::{Group, GroupMember};
use crate::state::HeldBack;
use crate::watch::differ;

/// A shader that a change has claimed.
struct Part<'a, P> {
    member: &'a GroupMember<P>,
    make: MappedMutexGuard<'a, Box<Make<'static, P>>>,
    job: Job,
}

/// Does what `leader` has to do, with every other shader that the same files concern. Returns false if it could not,
/// because one of them is being built or a file changed again, and must be tried later.
pub(crate) fn carry_out<P>(group: &Group<P>, leader: &GroupMember<P>) -> bool {
    let members: Vec<_> = group.0.roll.lock().values().cloned().collect();
    let mut parts = Vec::new();
    let is_done = gather(group, leader, &members, &mut parts).is_some() && build(group, &mut parts);
    if !is_done {
        parts.iter().for_each(|part| part.job.abandon(&mut part.member.editor.0.state.lock()));
    }
    is_done
}

fn gather<'a, P>(
    group: &Group<P>,
    leader: &'a GroupMember<P>,
    members: &'a [Arc<GroupMember<P>>],
    parts: &mut Vec<Part<'a, P>>,
) -> Option<()> {
    let _reading = group.0.reading.lock();
    let claim =
        |member: &'a GroupMember<P>| MutexGuard::try_map(member.make.try_lock()?, Option::as_mut).ok();
    let make = claim(leader)?;
    // Another shader's change may have done its work since it looked.
    if leader.editor.is_pending() {
        parts.push(Part { member: leader, make, job: Job::read(&leader.editor.0) });
    }
    let mut news: Vec<FileRead> = Vec::new();
    let mut searched = 0;
    while let Some(Part { job, .. }) = parts.get(searched) {
        searched += 1;
        let known = news.len();
        let unknown: Vec<_> =
            job.news(job.read.iter()).into_iter().filter(|file| !news.contains(file)).collect();
        news.extend(unknown);
        for member in members.iter().filter(|_| news.len() > known) {
            if parts.iter().all(|part| part.member.id != member.id) && member.editor.lags_behind(&news) {
                let make = claim(member)?;
                member.editor.catch_up_with(&news);
                parts.push(Part { member, make, job: Job::read(&member.editor.0) });
            }
        }
    }
    Some(())
}

fn build<P>(group: &Group<P>, parts: &mut [Part<'_, P>]) -> bool {
    let mut outcomes: Vec<_> = parts.iter_mut().map(|part| part.job.build(&mut **part.make)).collect();
    // What one shader gives up can make another give up more. Each round leaves something out for good.
    while let Some((index, save, why)) = find_dissent(parts, &outcomes) {
        let Part { job, make, .. } = &mut parts[index];
        job.withdraw(&job.result(&outcomes[index]).clone(), save, why);
        outcomes[index] = job.build(&mut ***make);
    }

    let roll = group.0.roll.lock();
    let is_sound = |(Part { member, job, .. }, outcome): (&Part<'_, P>, &Outcome<P>)| {
        let is_as_read = job.news(job.result(outcome).files()).iter().all(|file| job.read.contains(file));
        is_as_read && !job.is_void(&member.editor.0.state.lock())
    };
    if !parts.iter().zip(&outcomes).all(is_sound) {
        return false;
    }
    let party: Vec<_> = parts.iter().map(|part| part.member.id).collect();
    for (Part { member, job, .. }, outcome) in parts.iter().zip(&mut outcomes) {
        job.finish(&mut member.editor.0.state.lock(), outcome, &party);
        if outcome.pipeline.is_some() {
            // The one that it supersedes is dropped with the outcomes, outside the lock.
            std::mem::swap(&mut *member.pipeline.lock(), &mut outcome.pipeline);
        }
        member.editor.0.announce();
    }
    drop(roll);
    true
}

/// A part that would take a saved file while another goes on with other contents of it.
fn find_dissent<P>(parts: &[Part<'_, P>], outcomes: &[Outcome<P>]) -> Option<(usize, HeldBack, Diagnostic)> {
    let results: Vec<_> =
        parts.iter().zip(outcomes).map(|(part, outcome)| part.job.result(outcome)).collect();
    // Those that failed by their own fault are named before those that gave way to them.
    let mut others: Vec<_> = parts.iter().zip(&results).collect();
    others.sort_by_key(|(part, _)| !part.job.held_back.is_empty());
    parts.iter().zip(&results).enumerate().find_map(|(index, (part, result))| {
        part.job.news(result.files()).into_iter().find_map(|file| {
            let mut others = others.iter().filter(|(other, _)| other.member.id != part.member.id);
            let (dissenter, other) =
                others.find(|(_, other)| other.watched_files().any(|its| differ(its, &file)))?;
            let saved = file.path().file_name().unwrap_or_default().display();
            let why =
                format!("{saved} is not taken, since {} uses it too and cannot take it", other.stages.name);
            let save = HeldBack { file: file.clone(), by: dissenter.member.id };
            Some((index, save, Diagnostic::error(why).in_file(&result.stages.name)))
        })
    })
}
