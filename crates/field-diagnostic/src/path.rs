//! A file's name as a message shows it.

use std::path::{Component, Path, PathBuf};

use crate::printable_line;

/// As [`printable_line`], and without detours: `./a.comp` and `rope/../a.comp` both become `a.comp`.
///
/// It looks at the disk, since the `..` after a link does not lead back to where the link is.
pub fn printable_path(name: &str) -> String {
    let is_plain_folder =
        |path: &Path| path.file_name().is_some() && path.symlink_metadata().is_ok_and(|it| it.is_dir());
    let (mut direct, mut has_detour) = (PathBuf::new(), false);
    for part in Path::new(name).components() {
        match part {
            Component::CurDir => has_detour = true,
            Component::ParentDir if is_plain_folder(&direct) => has_detour |= direct.pop(),
            _ => direct.push(part),
        }
    }
    printable_line(direct.to_str().filter(|direct| has_detour && !direct.is_empty()).unwrap_or(name))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_a_detour_that_leads_back_is_left_out() {
        for (name, shown) in [
            ("./a.comp", "a.comp"),
            ("./../../a.comp", "../../a.comp"),
            ("src/../a\n.comp", "a .comp"),
            ("missing/../a.comp", "missing/../a.comp"),
            ("slot \"a//b\"", "slot \"a//b\""),
            (".", "."),
        ] {
            assert_eq!(printable_path(name), shown);
        }
    }
}
