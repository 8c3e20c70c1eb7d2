//! The shaders, includes and slots that the window's editors have.

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use field_frame::Draw;
use field_slot::{Editor, Modules, ShaderLanguage};

use crate::UnsavedEdit;
use crate::typed::{Drafts, ShaderDraft};

#[derive(Default)]
pub(crate) struct Sources {
    /// In the order of the editors. Each has its shaders, its includes and then its slots.
    pub(crate) files: Vec<SourceFile>,
    /// One for every file that the editors have ever had, so that no reload loses a text. An index stays valid.
    pub(crate) shaders: Vec<ShaderDraft>,
    stand_ins: Option<field_slot::Unsaved>,
    /// Of the reports of all editors and slots, when the files were listed.
    revisions: Option<Vec<u64>>,
}

#[derive(Clone)]
pub(crate) struct SourceFile {
    /// What messages and figures call it.
    pub(crate) name: Arc<str>,
    pub(crate) title: String,
    /// The last text that worked.
    pub(crate) compiled: Option<Arc<str>>,
    pub(crate) holder: Holder,
}

/// Who has a file's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Holder {
    /// An index into [`Sources::shaders`].
    Shader(usize),
    /// An index into [`Drafts::all`].
    Slot(usize),
    /// SPIR-V has none.
    Nobody,
}

impl Sources {
    /// Turns to other editors, which read these texts in place of their files.
    pub(crate) fn renew(&mut self, stand_ins: Option<field_slot::Unsaved>) {
        (self.stand_ins, self.revisions) = (stand_ins, None);
    }

    /// Lists the files again if anything has been compiled, and follows the files of edited texts.
    pub(crate) fn refresh(&mut self, drafts: &Drafts) {
        let slots = drafts.present.iter().map(|&index| drafts.all[index].slot().report());
        let reports = drafts.editors().iter().map(Editor::report).chain(slots);
        let revisions = Some(reports.map(|report| report.revision()).collect());
        if self.revisions != revisions {
            self.revisions = revisions;
            self.list(drafts);
        }
        self.shaders.iter_mut().filter(|it| it.is_edited()).for_each(ShaderDraft::follow_now_and_then);
    }

    pub(crate) fn title_of<'a>(&'a self, name: &'a str) -> &'a str {
        self.files.iter().find(|file| *file.name == *name).map_or(name, |file| &file.title)
    }

    pub(crate) fn save_all(&mut self) {
        self.shaders.iter_mut().filter(|it| it.is_edited()).for_each(ShaderDraft::save);
    }

    pub(crate) fn unsaved(&self) -> impl Iterator<Item = UnsavedEdit> {
        self.shaders.iter().flat_map(ShaderDraft::unsaved)
    }

    fn list(&mut self, drafts: &Drafts) {
        let old = std::mem::take(&mut self.files);
        self.shaders.iter_mut().for_each(|shader| shader.users.clear());
        for (number, editor) in drafts.editors().iter().enumerate() {
            let modules = editor.modules();
            let (mut texts, paths) = (modules.texts(), paths_of(&modules));
            let own = drafts.present.iter().filter(|&&index| drafts.all[index].editor() == number);
            let slots = Vec::from_iter(own.map(|&index| {
                // A report that blames the shader names no file.
                let known = old.iter().find(|file| file.holder == Holder::Slot(index));
                let name = match (drafts.all[index].slot().report().file(), known) {
                    ("", Some(known)) => known.name.clone(),
                    (name, _) => name.into(),
                };
                (texts.remove(&name), name, Holder::Slot(index))
            }));
            let cover = Draw::covering_vertices();
            texts.retain(|name, _| !field_inspect::is_property(name) && **name != *cover.name());
            let mains = modules.prepared().stages().iter().filter_map(|it| it.module().place_of_main());
            let mains = Vec::from_iter(mains.filter_map(|main| texts.remove_entry(&main.file)));
            for (name, text) in mains.into_iter().chain(texts) {
                let path = std::path::absolute(&*name).ok().filter(|path| paths.contains(path));
                let known = self.shaders.iter().position(|it| it.is_of(&name, path.as_deref()));
                let index = known.unwrap_or_else(|| {
                    self.shaders.push(ShaderDraft::new(number, name.clone(), path, &text));
                    self.shaders.len() - 1
                });
                self.shaders[index].users.push((number, editor.clone()));
                self.add(name, Some(text), Holder::Shader(index));
            }
            for path in paths.iter().filter(|path| ShaderLanguage::of(path) == ShaderLanguage::SpirV) {
                self.add(path.display().to_string().into(), None, Holder::Nobody);
            }
            slots.into_iter().for_each(|(text, name, holder)| self.add(name, text, holder));
        }
        self.shaders.iter_mut().for_each(|shader| shader.compile_through(self.stand_ins.as_ref()));
    }

    fn add(&mut self, name: Arc<str>, compiled: Option<Arc<str>>, holder: Holder) {
        if self.files.iter().any(|file| file.name == name && file.holder == holder) {
            return;
        }
        let last_name = Path::new(&*name).file_name().map_or(name.to_string(), |it| it.display().to_string());
        let last_name = field_diagnostic::printable_line(&last_name.replace('"', ""));
        let mut title = last_name.clone();
        for count in 2.. {
            if self.files.iter().all(|file| file.title != title) {
                break;
            }
            title = format!("{last_name} ({count})");
        }
        self.files.push(SourceFile { name, title, compiled, holder });
    }
}

fn paths_of(modules: &Modules) -> Vec<PathBuf> {
    let included = modules.slots().iter().flat_map(|slot| modules.slot_files(slot));
    let found = modules.files().into_iter().chain(included).filter(|file| file.was_found());
    found.map(|file| file.path().to_owned()).collect()
}
