//! Which outputs are written as the run goes, and how often.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::args::{Periodic, Run};
use crate::terminal;

const STEP: &str = "{step}";

impl Run {
    /// The steps between two writes of this kind, if the run has any.
    pub(super) fn interval(&self, kind: Periodic) -> Option<NonZero<u64>> {
        let given =
            |wanted| self.every.iter().rfind(|(named, _)| *named == wanted).map(|&(_, interval)| interval);
        let is_written = match kind {
            Periodic::Png => self.png.as_deref().is_some_and(is_numbered),
            Periodic::Save => self.save.iter().any(|(_, path)| is_numbered(path)),
            Periodic::Video => self.video.is_some(),
            Periodic::Series => self.series.is_some(),
            Periodic::Checkpoint => self.checkpoint.is_some() && given(Some(kind)).is_some(),
        };
        is_written.then(|| given(Some(kind)).or(given(None)).unwrap_or(NonZero::<u64>::MIN))
    }

    /// Fails if `--every` names an output that the run does not write as it goes.
    pub(super) fn check_intervals(&self) -> Result<()> {
        for kind in self.every.iter().filter_map(|&(kind, _)| kind) {
            let (name, numbered) = (kind.name(), matches!(kind, Periodic::Png | Periodic::Save));
            let how = if numbered { format!(" with {STEP} in the file's name") } else { String::new() };
            ensure!(self.interval(kind).is_some(), "--every {name}=… needs --{name}{how}");
        }
        let is_used =
            Periodic::ALL.iter().any(|&kind| kind != Periodic::Checkpoint && self.interval(kind).is_some());
        if self.every.iter().any(|(kind, _)| kind.is_none()) && !is_used {
            terminal::say(format_args!(
                "warning: --every N has no effect without --series, --video or {STEP} in the name of a --png or a --save; \
                 for checkpoints, write --every checkpoint=N"
            ));
        }
        for path in self.png.iter().chain(self.save.iter().map(|(_, path)| path)).chain(&self.checkpoint) {
            let name = path.display().to_string();
            if !is_numbered(path) && ["{step", "%0", "%d"].iter().any(|other| name.contains(other)) {
                terminal::say(format_args!(
                    "warning: {name} is one file's name; for numbered files, write exactly {STEP}"
                ));
            }
        }
        for path in [&self.video, &self.series, &self.report].into_iter().flatten() {
            ensure!(
                !is_numbered(path),
                "{} is one file for the whole run, so it takes no {STEP}",
                path.display()
            );
        }
        Ok(())
    }
}

pub(super) fn is_numbered(path: &Path) -> bool {
    path.to_str().is_some_and(|name| name.contains(STEP))
}

/// The name of the file that is written after this many steps.
pub(super) fn numbered(path: &Path, steps: u64) -> PathBuf {
    path.to_str().map_or(path.to_owned(), |name| name.replace(STEP, &format!("{steps:06}")).into())
}
