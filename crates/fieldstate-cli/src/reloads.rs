//! Tells the terminal of each reload, once however many passes share the file.

use std::collections::{HashMap, HashSet};

use field_slot::Report;

use crate::runner::Runner;
use crate::terminal;

pub(crate) struct Reloads {
    /// Of the last report of each shader and slot.
    revisions: HashMap<String, u64>,
    /// For each report's text, the shaders and slots that have given it since it was last printed.
    givers: HashMap<String, HashSet<String>>,
}

impl Reloads {
    pub(crate) fn new(runner: &Runner) -> Self {
        let revisions = reports(runner).map(|(name, report)| (name, report.revision())).collect();
        Self { revisions, givers: HashMap::new() }
    }

    pub(crate) fn show(&mut self, runner: &Runner) {
        for (name, report) in reports(runner) {
            if self.revisions.insert(name.clone(), report.revision()) == Some(report.revision()) {
                continue;
            }
            let text = report.to_string();
            let is_news = self.is_news(&name, &text);
            if !report.has_errors() {
                let remarks = if is_news { &*text } else { "" };
                terminal::say(format!("Reloaded {name}\n{remarks}").trim_end());
            } else if is_news {
                terminal::say(format_args!(
                    "Could not reload {name}, so the last good one keeps running\n{text}"
                ));
            }
        }
    }

    /// Passes finish at different times, so a text is news again only when one of them gives it a second time.
    fn is_news(&mut self, name: &str, text: &str) -> bool {
        let givers = self.givers.entry(text.to_owned()).or_default();
        if givers.contains(name) {
            givers.clear();
        }
        givers.insert(name.to_owned());
        givers.len() == 1
    }
}

fn reports(runner: &Runner) -> impl Iterator<Item = (String, Report)> {
    runner.editors().flat_map(|(program, editor)| {
        let shader = (format!("the shader of {program}"), editor.report());
        let slots = editor
            .slots()
            .into_iter()
            .map(move |slot| (format!("the slot `{}` of {program}", slot.name()), slot.report()));
        std::iter::once(shader).chain(slots)
    })
}
