//! Checks the open files on a thread of its own. All the edits that come during one check make one more.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use crossbeam_channel::{Receiver, Sender};
use field_diagnostic::{Diagnostic, Severity};
use field_scene::{Findings, Loader};
use stacksl::Externals;

use crate::diagnostics::{ByFile, convert};
use crate::documents::{Document, Documents, FileId};

/// What is wrong with these documents, and with the other files of their scenes.
#[derive(Default)]
pub(crate) struct Checked {
    pub(crate) documents: Documents,
    pub(crate) diagnostics: ByFile,
}

pub(crate) struct Job {
    pub(crate) documents: Documents,
    /// The one file that has changed. With `None`, any may have, on disk too.
    pub(crate) edited: Option<FileId>,
}

/// What a check of one scene or one lone file gave.
struct Unit {
    diagnostics: Vec<(FileId, lsp_types::Diagnostic)>,
    files: BTreeSet<FileId>,
    /// Why nothing is known of the scene's shaders.
    refusal: Option<String>,
}

type Units = BTreeMap<FileId, Unit>;

pub(crate) fn start(loader: Loader) -> io::Result<(Sender<Job>, Receiver<Checked>)> {
    let ((jobs, waiting), (results, checked)) =
        (crossbeam_channel::unbounded(), crossbeam_channel::unbounded());
    crate::spawn("field-lsp check", move || {
        let mut units = Units::new();
        while let Some(documents) = take_all(&waiting, &mut units) {
            let diagnostics = check(&documents, &loader.clone().unsaved(&documents.frozen()), &mut units);
            if results.send(Checked { documents, diagnostics }).is_err() {
                return;
            }
        }
    })?;
    Ok((jobs, checked))
}

/// Waits for a job, and gives the newest documents. It forgets the units that any of the jobs has put out of date.
fn take_all(waiting: &Receiver<Job>, units: &mut Units) -> Option<Documents> {
    let jobs = waiting.recv().into_iter().chain(waiting.try_iter());
    jobs.fold(None, |_, Job { documents, edited }| {
        units.retain(|_, unit| edited.as_ref().is_some_and(|file| !unit.files.contains(file)));
        Some(documents)
    })
}

fn check(documents: &Documents, loader: &Loader, units: &mut Units) -> ByFile {
    let (mut earlier, mut all) = (std::mem::take(units), ByFile::new());
    let mut scene_of = BTreeMap::new();
    for (id, document) in documents.iter() {
        let Some(scene) = loader.nearest_scene(&document.path) else { continue };
        units.entry(FileId::of(&scene)).or_insert_with_key(|key| {
            earlier.remove(key).unwrap_or_else(|| Unit::new(&scene, loader, || loader.check_scene(&scene)))
        });
        scene_of.insert(id, FileId::of(scene));
    }
    let in_scenes: BTreeSet<_> = units.values().flat_map(|unit| unit.files.clone()).collect();
    for (id, document) in documents.iter().filter(|(id, _)| !in_scenes.contains(id)) {
        match scene_of.get(id).and_then(|scene| units[scene].refusal.clone()) {
            Some(why) if !document.is_stack() => {
                let note = Diagnostic::note(format_args!(
                    "this file is not checked until its scene is mended: {why}"
                ));
                all.insert(id.clone(), vec![convert(&note, &document.text)]);
            }
            _ => {
                _ = units
                    .insert(id.clone(), earlier.remove(id).unwrap_or_else(|| check_alone(document, loader)))
            }
        }
    }
    for (file, found) in units.values().flat_map(|unit| &unit.diagnostics) {
        let listed = all.entry(file.clone()).or_default();
        if !listed.contains(found) {
            listed.push(found.clone());
        }
    }
    all
}

fn check_alone(document: &Document, loader: &Loader) -> Unit {
    Unit::new(&document.path, loader, || {
        if !document.is_stack() {
            return loader.check_shader(&document.path);
        }
        let report = stacksl::check(&document.text, &Externals::unchecked());
        about(&document.path, report.diagnostics().to_vec())
    })
}

fn about(file: &Path, diagnostics: Vec<Diagnostic>) -> Findings {
    let mut findings = Findings::default();
    findings.diagnostics.extend(diagnostics.into_iter().map(|it| it.in_file(file.display().to_string())));
    findings.files.push(file.to_owned());
    findings
}

impl Unit {
    fn new(file: &Path, loader: &Loader, check: impl FnOnce() -> Findings) -> Self {
        let crashed =
            |_| about(file, vec![Diagnostic::error("a fault in Fieldstate itself ended the check")]);
        let findings = catch_unwind(AssertUnwindSafe(check)).unwrap_or_else(crashed);
        let placed = |found: &Diagnostic| {
            let text = loader.text_of(Path::new(found.file())).unwrap_or_default();
            (FileId::of(found.file()), convert(found, &text))
        };
        let first_error = findings.diagnostics.iter().find(|found| found.severity() == Severity::Error);
        Self {
            diagnostics: findings.diagnostics.iter().map(placed).collect(),
            files: findings.files.iter().map(FileId::of).collect(),
            refusal: first_error.filter(|_| findings.is_unread).map(|error| error.message().to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_that_wait_make_one_check_of_only_what_they_touch() {
        let unit = |name| Unit { diagnostics: Vec::new(), files: [FileId::of(name)].into(), refusal: None };
        let mut units = Units::from(["a", "b", "c"].map(|name| (FileId::of(name), unit(name))));
        let (jobs, waiting) = crossbeam_channel::unbounded();
        for (version, name) in (1..).zip(["a", "b", "b"]) {
            let (mut documents, uri) = (Documents::default(), "file:///b".parse().unwrap());
            documents.insert(Document { uri, path: "b".into(), text: "".into(), version });
            jobs.send(Job { documents, edited: Some(FileId::of(name)) }).unwrap();
        }
        let newest = take_all(&waiting, &mut units).unwrap();
        assert_eq!(newest.get(&FileId::of("b")).unwrap().version, 3);
        assert!(waiting.is_empty() && units.keys().eq([&FileId::of("c")]));
    }
}
