//! `cargo xtask demo`: the gpu-state scene, with its card in the terminal and its picture in a file.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;

use crate::process::{Run, cargo};
use crate::system::{self, DRIVER};
use crate::workspace::Workspace;

pub(crate) fn run(workspace: &Workspace, options: &[OsString]) -> Result<()> {
    system::require(&[DRIVER])?;
    // The dev profile reuses the glslang that this program was built with, and a headless run needs no window. The
    // current folder stays the user's, so that their paths mean what they expect.
    cargo("run --locked --package fieldstate-cli --no-default-features -- run gpu-state")
        .args(with_defaults(options, &workspace.target.join("gpu-state.png")))
        .run()
}

/// The command refuses an option that is given twice, so each default gives way to the user's own.
fn with_defaults(options: &[OsString], png: &Path) -> Vec<OsString> {
    let defaults: [&[OsString]; 3] =
        [&["--headless".into()], &["--steps".into(), "600".into()], &["--png".into(), png.into()]];
    let is_given = |name: &OsString| {
        options.iter().any(|option| option.to_string_lossy().split('=').next() == name.to_str())
    };
    let options = options.strip_prefix(&["--".into()]).unwrap_or(options);
    defaults.into_iter().filter(|default| !is_given(&default[0])).flatten().chain(options).cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_are_added_or_replace_the_defaults() {
        for (given, expected) in [
            ("", "--headless --steps 600 --png a.png"),
            ("-- --json", "--headless --steps 600 --png a.png --json"),
            ("--steps 9 --png=b.png", "--headless --steps 9 --png=b.png"),
        ] {
            let given: Vec<_> = given.split_whitespace().map(OsString::from).collect();
            assert_eq!(with_defaults(&given, Path::new("a.png")).join(" ".as_ref()), expected);
        }
    }
}
