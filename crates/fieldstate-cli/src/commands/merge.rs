//! `fieldstate merge`.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use field_checkpoint::{CheckpointFile, Identity};
use field_scene::{Ancestry, stats_in};
use field_stats::StatsSnapshot;

use crate::args::Merge;
use crate::output::channels;
use crate::terminal;

struct SavedRun<'a> {
    path: &'a Path,
    identity: Identity,
    ancestry: Ancestry,
    channels: Vec<StatsSnapshot>,
}

pub(crate) fn run(options: &Merge) -> Result<()> {
    let cannot = |path: &Path| format!("cannot merge {}", path.display());
    let runs = options.files.iter().map(|path| open(path).with_context(|| cannot(path)));
    let runs = runs.collect::<Result<Vec<_>>>()?;
    let first = runs.first().context("there is no checkpoint to merge")?;
    for run in &runs[1..] {
        check_channels(first, run)
            .with_context(|| format!("{} with {}", cannot(run.path), first.path.display()))?;
    }
    let channel_count = first.channels.len();
    let runs = without_repeats(runs);
    for (index, run) in runs.iter().enumerate().skip(1) {
        check_overlap(&runs[..index], run)?;
        warn_of_doubts(&runs[..index], run);
    }

    let totals: Vec<_> = (0..channel_count).map(|channel| merged(&runs, channel)).collect();
    terminal::say_cards(&totals.iter().map(StatsSnapshot::card).collect::<Vec<_>>());
    let channels: Vec<_> =
        totals.iter().map(|total| channels::Channel::of(total, &options.quantiles)).collect();
    let text = match options.json {
        true => channels::to_json(&channels)?,
        false => channels::quantile_lines(&channels, &options.quantiles)?,
    };
    if text.is_empty() { Ok(()) } else { terminal::result(text) }
}

fn open(path: &Path) -> Result<SavedRun<'_>> {
    let mut checkpoint = CheckpointFile::open(path)?;
    let (channels, name) = (stats_in(&mut checkpoint)?, path.display());
    if channels.iter().all(|channel| channel.calls() == 0) {
        terminal::say(format_args!("warning: the statistics in {name} are empty, so it adds nothing"));
    } else if let Some(step) =
        channels.iter().map(StatsSnapshot::step).find(|step| step.saturating_add(1) < checkpoint.step())
    {
        terminal::say(format_args!("note: nothing in {name} was recorded after step {step}"));
    }
    let ancestry = Ancestry::of(&mut checkpoint)?;
    Ok(SavedRun { path, channels, ancestry, identity: checkpoint.identity().clone() })
}

/// Leaves out each run that another includes: a copy, or an earlier checkpoint of the same run.
fn without_repeats(runs: Vec<SavedRun<'_>>) -> Vec<SavedRun<'_>> {
    let tell = |part: &SavedRun<'_>, whole: &SavedRun<'_>| {
        let (part, whole) = (part.path.display(), whole.path.display());
        terminal::say(format_args!("note: the statistics in {part} are also in {whole}, so they count once"));
    };
    let mut kept: Vec<SavedRun<'_>> = Vec::new();
    for run in runs {
        if let Some(whole) = kept.iter().find(|other| other.ancestry.includes(&run.ancestry)) {
            tell(&run, whole);
        } else {
            kept.extract_if(.., |other| run.ancestry.includes(&other.ancestry))
                .for_each(|part| tell(&part, &run));
            kept.push(run);
        }
    }
    kept
}

fn check_overlap(earlier: &[SavedRun<'_>], run: &SavedRun<'_>) -> Result<()> {
    let Some(other) = earlier.iter().find(|other| other.ancestry.overlaps(&run.ancestry)) else {
        return Ok(());
    };
    bail!(
        "cannot merge {} with {}: both go on from one checkpoint's totals, whose steps would count twice; leave one \
         out, or run it again with --restart-stats",
        run.path.display(),
        other.path.display()
    )
}

fn check_channels(first: &SavedRun<'_>, other: &SavedRun<'_>) -> Result<()> {
    let describe =
        |run: &SavedRun<'_>, channel: usize| match run.channels.get(channel).map(StatsSnapshot::channel_name)
        {
            Some(Some(name)) => format!("{name:?}"),
            Some(None) => "unnamed".into(),
            None => "missing".into(),
        };
    let mismatches = (0..first.channels.len().max(other.channels.len())).filter_map(|channel| {
        let (ours, theirs) = (describe(first, channel), describe(other, channel));
        let (here, there) = (first.path.display(), other.path.display());
        (ours != theirs)
            .then(|| format!("\n  channel {channel} is {ours} in {here}, but {theirs} in {there}"))
    });
    let mismatches: String = mismatches.collect();
    ensure!(mismatches.is_empty(), "their channels do not match:{mismatches}");
    Ok(())
}

fn warn_of_doubts(earlier: &[SavedRun<'_>], run: &SavedRun<'_>) {
    let (path, first) = (run.path.display(), &earlier[0]);
    if let Some(twin) = earlier.iter().find(|other| other.channels == run.channels) {
        let twin = twin.path.display();
        terminal::say(format_args!(
            "warning: {path} has the very same statistics as {twin}, but another state, so both count"
        ));
    }
    if first.identity.check(&run.identity).is_err() {
        terminal::say(format_args!("note: {path} is of another scene than {}", first.path.display()));
    }
}

/// By halves, so that a value goes through few merges however many runs there are.
fn merged(runs: &[SavedRun<'_>], channel: usize) -> StatsSnapshot {
    if let [only] = runs {
        return only.channels[channel].clone();
    }
    let (earlier, later) = runs.split_at(runs.len() / 2);
    let mut total = merged(earlier, channel);
    total.merge(&merged(later, channel));
    total
}
