//! Reads a GLSL file's includes into it and leaves all else alone: its macros, properties and slots are for whoever
//! compiles it later.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub(super) fn standalone(path: &Path, include_dir: &Path) -> Result<String> {
    let mut inliner = Inliner { include_dir, open: Vec::new(), once: Vec::new(), text: String::new() };
    inliner.read(path)?;
    Ok(inliner.text)
}

struct Inliner<'a> {
    include_dir: &'a Path,
    open: Vec<PathBuf>,
    once: Vec<PathBuf>,
    text: String,
}

impl Inliner<'_> {
    fn read(&mut self, path: &Path) -> Result<()> {
        let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        let identity = path.canonicalize()?;
        if self.once.contains(&identity) {
            return Ok(());
        }
        ensure!(!self.open.contains(&identity), "{} includes itself", path.display());
        self.open.push(identity.clone());
        let mut in_comment = false;
        for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
            let directive = line.trim_start().strip_prefix('#').filter(|_| !in_comment).map(str::trim);
            if let Some(rest) = directive.and_then(|directive| directive.strip_prefix("include")) {
                let place = || format!("{}:{number}: cannot find {}", path.display(), rest.trim());
                let name = rest.split(['"', '<', '>']).nth(1).with_context(place)?;
                let mut candidates = [path.with_file_name(name), self.include_dir.join(name)].into_iter();
                self.read(&candidates.find(|file| file.is_file()).with_context(place)?)?;
                continue;
            }
            if directive.is_some_and(|directive| directive.split_whitespace().eq(["pragma", "once"])) {
                self.once.push(identity.clone());
                if self.open.len() > 1 {
                    continue;
                }
            }
            in_comment = ends_in_comment(line, in_comment);
            self.text.extend([line, "\n"]);
        }
        self.open.pop();
        Ok(())
    }
}

fn ends_in_comment(mut line: &str, mut in_comment: bool) -> bool {
    while let Some((before, after)) = line.split_once(if in_comment { "*/" } else { "/*" }) {
        if !in_comment && (before.contains("//") || before.ends_with('/')) {
            break;
        }
        (line, in_comment) = (after, !in_comment);
    }
    in_comment
}
