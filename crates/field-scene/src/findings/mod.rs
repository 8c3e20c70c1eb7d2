//! What an editor asks about a file, with no device: its scene, the properties that it can include, and all that is
//! wrong, each at its place in a file.

mod lone;
mod properties;

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use field_diagnostic::{Diagnostic, Severity};
use field_slot::{Compiler, FileRead, Source};

pub use properties::{Property, PropertyKind};

use crate::built_in::SCENE_FILE;
use crate::file::{ProgramSpec, SceneFile, find, read_scene};
use crate::{Loader, Notice, Result, parallel, plan};

/// What a check has found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Findings {
    /// The `file` of each is a path, and its range is in that path's [`Loader::text_of`].
    pub diagnostics: Vec<Diagnostic>,
    /// The files that were read or looked for.
    pub files: Vec<PathBuf>,
    /// Whether the scene file itself was refused, so that nothing is known of its shaders.
    pub is_unread: bool,
}

impl Findings {
    fn add(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        for found in diagnostics {
            // Passes can share a file.
            if !self.diagnostics.contains(&found) {
                self.diagnostics.push(found);
            }
        }
    }

    fn has_file_of(&self, found: &Diagnostic) -> bool {
        self.files.iter().any(|file| file == Path::new(found.file()))
    }
}

impl Loader {
    /// The `scene.toml` in the file's folder, or else the nearest above it.
    #[doc(hidden)]
    pub fn nearest_scene(&self, file: &Path) -> Option<PathBuf> {
        let mut places = file.ancestors().skip(1).map(|folder| folder.join(SCENE_FILE));
        places.find(|scene| scene.is_file() || self.unsaved.get(scene).is_some())
    }

    /// A scene file, a shader or a slot file as this loader reads it.
    #[doc(hidden)]
    pub fn text_of(&self, file: &Path) -> Option<Arc<str>> {
        if file.ends_with(SCENE_FILE) {
            return read_scene(file, &self.unsaved).ok().map(Arc::from);
        }
        Source::file(file).or_unsaved(&self.unsaved).read(&mut Vec::new()).ok()
    }

    /// Checks the scene file at this absolute path. Unlike [`load`](Self::load), it goes on past a broken shader.
    #[doc(hidden)]
    pub fn check_scene(&self, scene: &Path) -> Findings {
        let (mut findings, name) = (Findings::default(), scene.display().to_string());
        findings.files.push(scene.to_owned());
        if let Err(error) = self.check_programs(scene, &mut findings) {
            findings.add(error.to_diagnostics().or_in_file(&name));
            findings.is_unread = true;
        }
        if findings.diagnostics.iter().all(|found| found.severity() != Severity::Error) {
            let of_the_whole = match self.load(scene) {
                Ok(mut loaded) => loaded.take_notices().into_iter().filter_map(remark).collect(),
                Err(error) => error.to_diagnostics(),
            };
            // Those of texts that are no files have been placed with their programs.
            let placed = of_the_whole.or_in_file(&name).into_iter().filter(|it| findings.has_file_of(it));
            findings.add(Vec::from_iter(placed));
        }
        findings
    }

    fn parse(&self, scene: &Path) -> Result<SceneFile> {
        SceneFile::parse(scene, find(scene, &self.unsaved)?, None, self)
    }

    fn check_programs(&self, scene: &Path, findings: &mut Findings) -> Result<()> {
        let mut file = self.parse(scene)?;
        let compiler = file.instruments.add_properties(self.compiler())?;
        let programs = std::mem::take(&mut file.programs);
        let check = |spec| Ok::<_, Infallible>(check_program(spec, &compiler, &file, scene));
        for Ok(own) in parallel::map(programs, plan::COMPILES_A_THREAD, check) {
            findings.add(own.diagnostics);
            findings.files.extend(own.files);
        }
        Ok(())
    }
}

fn remark(notice: Notice) -> Option<Diagnostic> {
    if let Notice::Remark { diagnostic, .. } = notice { Some(diagnostic) } else { None }
}

fn check_program(spec: ProgramSpec, compiler: &Compiler, file: &SceneFile, scene: &Path) -> Findings {
    let sources = spec.stages().map(|(_, source)| source).chain(spec.slots.iter().map(|slot| &slot.source));
    let read = sources.flat_map(|source| compiler.files_of(source));
    let files = paths(read).chain([scene.to_owned()]).collect();
    let mut findings = Findings { files, ..Findings::default() };

    let own_place = spec.place.clone();
    let slots =
        Vec::from_iter(spec.slots.iter().map(|it| (format!("slot \"{}\"", it.name), it.place.clone())));
    let diagnostics = match plan::compile(spec, (compiler, &[]), &file.images, None) {
        Ok((.., warnings)) => warnings,
        Err(error) => error.to_diagnostics().to_vec(),
    };
    for found in diagnostics {
        let slot = slots.iter().find(|(name, _)| name == found.file());
        let place = slot.map_or(&own_place, |(_, place)| place);
        findings.add([if findings.has_file_of(&found) {
            found
        } else {
            reworded(&found, |it| place.warning(it))
        }]);
    }
    findings
}

fn paths(files: impl IntoIterator<Item = FileRead>) -> impl Iterator<Item = PathBuf> {
    files.into_iter().map(|file| file.path().to_owned())
}

/// Moves a fault out of a text that is no file, such as a slot's in the scene file. The message names the old place.
fn reworded(found: &Diagnostic, new: impl FnOnce(String) -> Diagnostic) -> Diagnostic {
    let message = match (found.file(), found.line()) {
        ("", _) => found.message().to_owned(),
        (file, None) => format!("{file}: {}", found.message()),
        (file, Some(_)) => format!("{file}, {}: {}", found.span(), found.message()),
    };
    found.notes().iter().fold(new(message).with_severity(found.severity()), Diagnostic::with_note)
}
