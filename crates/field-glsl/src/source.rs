//! Where text comes from, and whether a file still holds what was read.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::limits::MAX_BYTES;
use crate::unsaved::{Unsaved, resolve};

/// What a shader is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ShaderLanguage {
    /// GLSL, for Vulkan or for OpenGL.
    Glsl,
    /// WGSL, which needs the feature `wgsl`.
    Wgsl,
    /// A SPIR-V file, which needs the program `spirv-val`.
    SpirV,
}

impl ShaderLanguage {
    /// WGSL for a name that ends in `.wgsl` or `.wesl`, SPIR-V for `.spv`, and GLSL for any other.
    pub fn of(name: impl AsRef<Path>) -> Self {
        match name.as_ref().extension().map(|ending| ending.to_ascii_lowercase()) {
            Some(ending) if ending == "wgsl" || ending == "wesl" => Self::Wgsl,
            Some(ending) if ending == "spv" => Self::SpirV,
            _ => Self::Glsl,
        }
    }
}

/// A shader in a file or in memory, in the [language](ShaderLanguage::of) that its name gives. A file is read anew each
/// time that it is compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub(crate) name: Arc<str>,
    pub(crate) language: ShaderLanguage,
    pub(crate) path: Option<PathBuf>,
    pub(crate) text: Option<Arc<str>>,
    pub(crate) unsaved: Option<Unsaved>,
}

impl Source {
    /// A file. A relative path is resolved against the working directory of this moment.
    pub fn file(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        Self {
            name: path.display().to_string().into(),
            language: ShaderLanguage::of(path),
            path: Some(std::path::absolute(path).unwrap_or_else(|_| path.to_owned())),
            text: None,
            unsaved: None,
        }
    }

    /// Text in memory. Diagnostics call it `name`.
    pub fn text(name: impl Into<String>, text: impl Into<String>) -> Self {
        let name: String = name.into();
        Self {
            language: ShaderLanguage::of(&name),
            name: name.into(),
            path: None,
            text: Some(text.into().into()),
            unsaved: None,
        }
    }

    /// The same name and place with other text, such as an editor's unsaved copy of a file.
    #[must_use]
    #[doc(hidden)]
    pub fn with_text(&self, text: impl Into<String>) -> Self {
        Self { text: Some(text.into().into()), ..self.clone() }
    }

    /// The same, but read from these texts whenever they have it.
    #[must_use]
    #[doc(hidden)]
    pub fn or_unsaved(self, unsaved: &Unsaved) -> Self {
        Self { unsaved: Some(unsaved.clone()), ..self }
    }

    /// The same in this language, whatever its name.
    #[must_use]
    pub fn in_language(self, language: ShaderLanguage) -> Self {
        Self { language, ..self }
    }

    /// What it is written in.
    pub fn language(&self) -> ShaderLanguage {
        self.language
    }

    /// What diagnostics call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The absolute path, if it is a file.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The text as it is now. If it comes from a file, that is noted in `files`, even when it cannot be read.
    ///
    /// # Errors
    /// If the file is missing, unreadable, not a regular file, or larger than 4 MiB.
    #[doc(hidden)]
    pub fn read(&self, files: &mut Vec<FileRead>) -> io::Result<Arc<str>> {
        if let Some(text) = &self.text {
            let in_memory = self.unsaved.as_ref().filter(|_| self.path.is_none());
            return within_limit(
                in_memory.and_then(|it| it.get(&*self.name)).unwrap_or_else(|| text.clone()),
            );
        }
        let path = self.path.as_deref().ok_or(io::ErrorKind::NotFound)?;
        let text = read_text(path, self.unsaved.as_ref());
        if !files.iter().any(|file| file.path == path) {
            let (resolved, unsaved) = (resolve(path).into(), self.unsaved.clone());
            files.push(FileRead {
                path: path.to_owned(),
                resolved,
                text: text.as_ref().ok().cloned(),
                unsaved,
            });
        }
        text
    }
}

/// A file that was read or looked for, with what it held.
#[derive(Clone, Debug, Eq)]
pub struct FileRead {
    path: PathBuf,
    resolved: Arc<[PathBuf; 2]>,
    text: Option<Arc<str>>,
    unsaved: Option<Unsaved>,
}

impl PartialEq for FileRead {
    fn eq(&self, other: &Self) -> bool {
        (&self.path, &self.text) == (&other.path, &other.text)
    }
}

impl FileRead {
    /// Whether both are readings of one file, however their paths spell it.
    #[doc(hidden)]
    pub fn is_same_file(&self, other: &Self) -> bool {
        self.path == other.path
            || self.resolved.iter().zip(&*other.resolved).any(|(ours, theirs)| ours == theirs)
    }

    /// The absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// False for a place where a file was looked for in vain.
    pub fn was_found(&self) -> bool {
        self.text.is_some()
    }

    /// What it held when it was read. A `.spv` file is given in hexadecimal.
    pub fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    /// Reads the file again. The result equals `self` unless its contents changed, or it came or went.
    #[must_use]
    pub fn again(&self) -> Self {
        Self { text: read_text(&self.path, self.unsaved.as_ref()).ok(), ..self.clone() }
    }
}

pub(crate) fn hash(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn too_large() -> io::Error {
    io::Error::other(format!("it is larger than the limit of {} MiB", MAX_BYTES >> 20))
}

fn within_limit(text: Arc<str>) -> io::Result<Arc<str>> {
    if text.len() > MAX_BYTES { Err(too_large()) } else { Ok(text) }
}

fn read_text(path: &Path, unsaved: Option<&Unsaved>) -> io::Result<Arc<str>> {
    if let Some(text) = unsaved.and_then(|unsaved| unsaved.get(path)) {
        return within_limit(text);
    }
    // Opening a named pipe would block, so ask first.
    let found = fs::metadata(path)?;
    if !found.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
    } else if found.len() > MAX_BYTES as u64 {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    match ShaderLanguage::of(path) {
        _ if bytes.len() > MAX_BYTES => Err(too_large()),
        // As text, it is watched and compared like any other file.
        ShaderLanguage::SpirV => {
            Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into())
        }
        // Invalid bytes become U+FFFD, which is harmless in a comment and reported anywhere else.
        _ => Ok(encoding_rs::UTF_8.decode(&bytes).0.into()),
    }
}
