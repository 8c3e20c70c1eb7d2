//! What the targets share.

use std::fmt::Display;
use std::path::Path;
use std::sync::LazyLock;

use field_glsl::ChildCompiler;

const COMPILE_FOR_PARENT: &str = "compile-for-parent";

/// The parts of a text between its form feeds. Those that it lacks are empty.
pub fn parts<const N: usize>(text: &str) -> [&str; N] {
    let mut parts = text.split('\x0c');
    [(); N].map(|()| parts.next().unwrap_or_default())
}

/// Little-endian words, without the bytes that are left over.
pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// Panics if the message holds anything that a terminal would obey.
#[track_caller]
pub fn assert_printable(message: impl Display) {
    let text = message.to_string();
    assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
}

/// Whether a shader or a scene might name a file outside its folder, through an absolute path, a parent or an escape.
pub fn may_leave_its_folder(text: &str) -> bool {
    let harmless = ["\\\n", "\\\r", "\\u001b"];
    let text = harmless.iter().fold(text.to_owned(), |text, escape| text.replace(escape, ""));
    let visible = text.replace(|c: char| !c.is_ascii_graphic(), "");
    ["\"/", "'/", "</", "..", "\\"].iter().any(|sign| visible.contains(sign))
}

/// A folder of this process's own. libFuzzer runs no destructors, so it lies where `cargo clean` removes it.
pub fn folder() -> &'static Path {
    static FOLDER: LazyLock<tempfile::TempDir> =
        LazyLock::new(|| tempfile::tempdir_in(concat!(env!("CARGO_MANIFEST_DIR"), "/target")).unwrap());
    FOLDER.path()
}

/// This program as a child, so that a crash or a hang in glslang is an ordinary error, as it is for the command. A
/// target that uses it has [`serve_if_child`] for its `init`.
pub fn child_compiler() -> ChildCompiler {
    static CHILD: LazyLock<ChildCompiler> =
        LazyLock::new(|| ChildCompiler::new(std::env::current_exe().unwrap(), [COMPILE_FOR_PARENT]));
    CHILD.clone()
}

/// Never returns in the child.
pub fn serve_if_child() {
    if std::env::args().nth(1).as_deref() == Some(COMPILE_FOR_PARENT) {
        field_glsl::serve_parent();
    }
}
