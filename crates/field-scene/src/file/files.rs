//! Where a scene's files come from: a folder, or this crate.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use field_diagnostic::suggest;
use field_slot::{Compiler, Source, Unsaved};

use super::tree::TomlNode;
use crate::built_in::{self, BuiltIn, SCENE_FILE};
use crate::{Error, Result};

/// Of a scene file or a program, in bytes.
const LARGEST_TEXT: u64 = 16 << 20;

#[derive(Clone, Debug)]
pub(crate) enum Folder {
    Disk(PathBuf),
    BuiltIn(&'static BuiltIn),
}

/// A scene file's name for messages, its text, and the folder that its paths start from.
#[derive(Clone)]
pub(crate) struct FoundScene {
    pub(super) name: String,
    pub(super) text: String,
    pub(super) folder: Folder,
}

/// Finds a scene. A file or a folder that holds one wins over a built-in name.
pub(crate) fn find(scene: &Path, unsaved: &Unsaved) -> Result<FoundScene> {
    let path = if scene.is_dir() { scene.join(SCENE_FILE) } else { scene.to_owned() };
    if !path.exists() {
        let name = scene.to_string_lossy();
        if let Ok(built_in) = built_in::find(&name) {
            let text = built_in.file(SCENE_FILE).unwrap_or_default().to_owned();
            return Ok(FoundScene {
                name: format!("{name}/{SCENE_FILE}"),
                text,
                folder: Folder::BuiltIn(built_in),
            });
        } else if path.extension().is_none() && path.components().count() == 1 {
            let advice = suggest(&name, built_in::names());
            return Err(Error::invalid(format_args!(
                "`{name}` is neither a file nor a built-in scene{advice}"
            )));
        }
    }
    let folder = Folder::Disk(path.parent().map(Path::to_owned).unwrap_or_default());
    Ok(FoundScene { name: path.display().to_string(), text: read_scene(&path, unsaved)?, folder })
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
    let (shown, limit) = (path.display(), LARGEST_TEXT >> 20);
    if read.map_err(|error| Error::invalid(format_args!("cannot read {shown}: {error}")))? as u64
        > LARGEST_TEXT
    {
        return Err(Error::invalid(format_args!(
            "cannot read {shown}: it is larger than the limit of {limit} MiB"
        )));
    }
    Ok(with_line_feeds(&encoding_rs::UTF_8.decode(&bytes).0))
}

impl Folder {
    pub(super) fn path(&self, name: &str) -> PathBuf {
        let Self::Disk(folder) = self else { return name.into() };
        let path = folder.join(name);
        if path.exists() { path } else { folder.join(name.replace('\\', "/")) }
    }

    /// Lets the shaders of a built-in scene include its other files.
    pub(crate) fn add_includes(&self, compiler: Compiler) -> Compiler {
        let Self::BuiltIn(scene) = self else { return compiler };
        scene.files.iter().fold(compiler, |compiler, &(name, text)| compiler.include(name, text))
    }

    /// As [`source`](Self::source), but a file need not be there.
    pub(super) fn unchecked_source(&self, node: &TomlNode) -> Result<Source> {
        if let Self::Disk(_) = self { Ok(Source::file(self.path(node.text()?))) } else { self.source(node) }
    }

    /// The shader or program that `node` names, which must be readable now.
    pub(super) fn source(&self, node: &TomlNode) -> Result<Source> {
        let name = node.text()?;
        let source = match self {
            Self::Disk(_) => Source::file(self.path(name)),
            Self::BuiltIn(scene) => Source::text(
                name,
                scene.file(name).ok_or_else(|| node.place.error(format_args!("{name} is not built in")))?,
            ),
        };
        match source.read(&mut Vec::new()) {
            Ok(_) => Ok(source),
            Err(error) => Err(node.place.error(format_args!("cannot read {}: {error}", source.name()))),
        }
    }
}
