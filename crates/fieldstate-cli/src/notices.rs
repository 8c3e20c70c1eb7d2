//! What a scene has to say, in the command's words.

use std::collections::{HashMap, HashSet};

use field_core::{Diagnostic, Diagnostics};
use field_scene::{Error, Notice, Remedy, Setting};

use crate::terminal;

/// Tells the terminal of each reload, once however many passes share the file.
#[derive(Default)]
pub(crate) struct Reloads {
    /// For each report's text, the shaders and slots that have given it since it was last printed.
    givers: HashMap<String, HashSet<String>>,
}

impl Reloads {
    pub(crate) fn show(&mut self, notices: Vec<Notice>) {
        for notice in notices {
            match &notice {
                Notice::Reload { subject, report } if !self.is_news(subject, report.to_string()) => {
                    if !report.has_errors() {
                        terminal::say(format_args!("Reloaded {subject}"));
                    }
                }
                _ => show(notice),
            }
        }
    }

    /// A text is news again only when one of those that gave it gives it a second time.
    fn is_news(&mut self, subject: &str, text: String) -> bool {
        let givers = self.givers.entry(text).or_default();
        if givers.contains(subject) {
            givers.clear();
        }
        givers.insert(subject.to_owned());
        givers.len() == 1
    }
}

/// Shows all but the reloads, which only a run with a window has, and shows there.
pub(crate) fn show_remarks(notices: Vec<Notice>) {
    notices.into_iter().filter(|notice| !matches!(notice, Notice::Reload { .. })).for_each(show);
}

fn show(notice: Notice) {
    match notice {
        Notice::Remark { diagnostic, remedy } => terminal::say(with_remedy(diagnostic, remedy)),
        other => terminal::say(other),
    }
}

/// An error that the scene has placed says so itself.
pub(crate) fn describe(error: &anyhow::Error) -> Diagnostics {
    match error.downcast_ref() {
        Some(Error::Scene(diagnostics)) if error.chain().len() == 1 => diagnostics.clone(),
        Some(&Error::Resume { remedy, .. }) => {
            with_remedy(Diagnostic::error(format_args!("{error:#}")), remedy).into()
        }
        _ => Diagnostic::error(format_args!("{error:#}")).into(),
    }
}

fn with_remedy(diagnostic: Diagnostic, remedy: Option<Remedy>) -> Diagnostic {
    let Some(Remedy { when, setting, .. }) = remedy else { return diagnostic };
    let option = match setting {
        Setting::AllowChanges => "--allow-changes",
        Setting::RestartStats => "--restart-stats",
        Setting::Knob => "--knob",
    };
    diagnostic.with_note(format_args!("{when}, add {option}"))
}
