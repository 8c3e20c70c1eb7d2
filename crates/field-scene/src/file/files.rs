//! Where a scene's files come from: a folder, this crate, or the host's memory.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use field_checkpoint::NpyFile;
use field_diagnostic::{printable_path, suggest};
use field_slot::{Compiler, Source, Unsaved};

use super::tree::TomlNode;
use crate::built_in::{self, SCENE_FILE};
use crate::{Error, Result};

/// Of a scene file or a program, in bytes.
const LARGEST_TEXT: u64 = 16 << 20;

/// The endings of the files that `fieldstate new --for` drafts a scene for.
const SHADER_ENDINGS: [&str; 6] = ["comp", "cs", "glsl", "spv", "wesl", "wgsl"];

/// Shaders, includes, slots and arrays in memory, which a scene names as it would files.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Files {
    texts: Vec<(String, String)>,
    arrays: Vec<NpyFile>,
}

impl Files {
    /// None.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a shader, an include or a slot. The name's ending tells its language.
    pub fn text(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.texts.push((name.into(), text.into()));
        self
    }

    /// Adds an array, which an `init` names by its [`path`](NpyFile::path).
    pub fn array(mut self, array: NpyFile) -> Self {
        self.arrays.push(array);
        self
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Folder {
    /// These hide the disk's.
    in_memory: Arc<Files>,
    /// Where paths start from. A built-in scene has nothing on disk.
    disk: Option<PathBuf>,
}

/// A scene file's name for messages, its text, and the folder that its paths start from.
#[derive(Clone)]
pub(crate) struct FoundScene {
    pub(super) name: String,
    /// `None` unless it is on disk.
    pub(super) path: Option<PathBuf>,
    pub(super) text: String,
    pub(super) folder: Folder,
}

impl FoundScene {
    pub(crate) fn in_memory(text: &str, files: Files) -> Result<Self> {
        if text.len() as u64 > LARGEST_TEXT {
            return Err(too_large(SCENE_FILE.as_ref()));
        }
        let folder = Folder { in_memory: files.into(), disk: Some(PathBuf::new()) };
        Ok(Self { name: SCENE_FILE.into(), path: None, text: with_line_feeds(text), folder })
    }
}

/// Finds a scene. A file or a folder that holds one wins over a built-in name.
pub(crate) fn find(scene: &Path, unsaved: &Unsaved) -> Result<FoundScene> {
    let path = if scene.is_dir() { scene.join(SCENE_FILE) } else { scene.to_owned() };
    if !path.exists() {
        let name = scene.to_string_lossy();
        if let Ok(built_in) = built_in::find(&name) {
            let text = built_in.file(SCENE_FILE).unwrap_or_default().to_owned();
            let files =
                built_in.files.iter().fold(Files::new(), |files, &(name, text)| files.text(name, text));
            let folder = Folder { in_memory: files.into(), disk: None };
            return Ok(FoundScene { name: format!("{name}/{SCENE_FILE}"), path: None, text, folder });
        } else if path.extension().is_none() && path.components().count() == 1 {
            let advice = suggest(&name, built_in::names());
            return Err(Error::invalid(format_args!(
                "`{name}` is neither a file nor a built-in scene{advice}"
            )));
        }
    }
    if path.is_file() && SHADER_ENDINGS.iter().any(|ending| path.extension() == Some(ending.as_ref())) {
        return Err(Error::invalid(format_args!(
            "{} is a shader, and needs a scene to run it; `fieldstate new DIR --for SHADER` drafts one",
            path.display()
        )));
    }
    // Every file's name in a message begins with this path's folder.
    let path = path.strip_prefix(".").unwrap_or(&path).to_owned();
    let folder =
        Folder { disk: Some(path.parent().map(Path::to_owned).unwrap_or_default()), ..Folder::default() };
    let name = path.display().to_string();
    Ok(FoundScene { name, text: read_scene(&path, unsaved)?, path: Some(path), folder })
}

pub(crate) fn read_scene(path: &Path, unsaved: &Unsaved) -> Result<String> {
    unsaved.get(path).map_or_else(|| read_text(path), |text| Ok(with_line_feeds(&text)))
}

fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Reads a text file as a scene file is read: up to 16 MiB of UTF-8 or UTF-16, with any line ending.
pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(LARGEST_TEXT + 1).read_to_end(&mut bytes));
    let length =
        read.map_err(|error| Error::invalid(format_args!("cannot read {}: {error}", path.display())))?;
    if length as u64 > LARGEST_TEXT {
        return Err(too_large(path));
    }
    Ok(with_line_feeds(&encoding_rs::UTF_8.decode(&bytes).0))
}

fn too_large(path: &Path) -> Error {
    let (shown, limit) = (path.display(), LARGEST_TEXT >> 20);
    Error::invalid(format_args!("cannot read {shown}: it is larger than the limit of {limit} MiB"))
}

impl Folder {
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        let Some(folder) = &self.disk else { return name.into() };
        let path = folder.join(name);
        if path.exists() { path } else { folder.join(name.replace('\\', "/")) }
    }

    pub(crate) fn array(&self, name: &str) -> field_checkpoint::Result<NpyFile> {
        let given = self.in_memory.arrays.iter().find(|array| array.path() == name);
        given.cloned().map_or_else(|| NpyFile::open(self.path(name)), Ok)
    }

    /// Lets the shaders in memory include the other texts there, and then the files that the scene could name.
    pub(crate) fn add_includes(&self, compiler: Compiler) -> Compiler {
        let texts = &self.in_memory.texts;
        let compiler = texts.iter().fold(compiler, |compiler, (name, text)| compiler.include(name, text));
        // The working directory may have changed by the time that a slot is set.
        let beside =
            self.disk.iter().filter(|_| !texts.is_empty()).flat_map(|it| std::path::absolute(it.join(".")));
        beside.fold(compiler, Compiler::include_dir)
    }

    /// As [`source`](Self::source), but a file need not be there.
    pub(super) fn unchecked_source(&self, node: &TomlNode) -> Result<Source> {
        let name = node.text()?;
        match self.in_memory.texts.iter().find(|(known, _)| known == name) {
            Some((_, text)) => Ok(Source::text(name, text)),
            None if self.disk.is_some() => Ok(Source::file(self.path(name))),
            None => Err(node.place.error(format_args!("{name} is not built in"))),
        }
    }

    /// The shader or program that `node` names, which must be readable now.
    pub(super) fn source(&self, node: &TomlNode) -> Result<Source> {
        let source = self.unchecked_source(node)?;
        match source.read(&mut Vec::new()) {
            Ok(_) => Ok(source),
            Err(error) => {
                Err(node.place.error(format_args!("cannot read {}: {error}", printable_path(source.name()))))
            }
        }
    }
}
