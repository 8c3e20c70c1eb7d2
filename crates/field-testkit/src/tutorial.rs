//! Follows a tutorial as its reader would, so that the page itself is what is tested.

use std::fs;
use std::path::Path;

/// In a transcript, this stands for text that differs from run to run.
const GAP: char = '…';

/// Goes through the code blocks of a Markdown page in order, within `folder`.
///
/// | Block | What is done |
/// |---|---|
/// | `glsl`, `toml` | It is written to the file that the prose has named last |
/// | `diff` | Each of its hunks, which `@@` parts, is applied to that file |
/// | `console` | `run` gets each `$` line, and returns the output, which must have the lines below it in their order |
pub fn follow_tutorial(page: &str, folder: &Path, mut run: impl FnMut(&str) -> String) {
    let parts: Vec<_> = page.split("```").collect();
    for [prose, block] in parts.as_chunks().0 {
        let (language, code) = block.split_once('\n').expect("a code block");
        let file = || folder.join(last_file_in(prose));
        match language {
            "glsl" | "toml" => fs::write(file(), code).unwrap(),
            "diff" => code.split("@@\n").for_each(|hunk| apply(hunk, &file())),
            "console" => {
                for entry in format!("\n{code}").split("\n$ ").skip(1) {
                    let (command, shown) = entry.split_once('\n').unwrap_or((entry, ""));
                    check_transcript(shown, &run(command));
                }
            }
            // The compiler checks these.
            "rust" => {}
            _ => panic!("nothing would test a block of {language:?}"),
        }
    }
}

fn last_file_in(prose: &str) -> &str {
    let is_file =
        |name: &&str| [".comp", ".frag", ".glsl", ".toml", ".vert"].iter().any(|it| name.ends_with(it));
    let quoted = prose.split('`').skip(1).step_by(2);
    quoted.filter(is_file).last().unwrap_or_else(|| panic!("no file is named in: {prose}"))
}

fn apply(hunk: &str, file: &Path) {
    let without = |mark| -> String {
        let lines = hunk.lines().filter(|line| !line.starts_with(mark));
        lines.map(|line| format!("{}\n", line.get(1..).unwrap_or_default())).collect()
    };
    let (old, new, text) = (without('+'), without('-'), fs::read_to_string(file).unwrap());
    assert_eq!(text.matches(&old).count(), 1, "{old}must stand once in:\n{text}");
    fs::write(file, text.replace(&old, &new)).unwrap();
}

fn check_transcript(shown: &str, output: &str) {
    let mut printed = output.lines();
    for line in shown.lines() {
        assert!(
            printed.any(|it| fits(line, it.trim_end())),
            "the page has\n{line}\nbut the output is\n{output}"
        );
    }
}

fn fits(shown: &str, printed: &str) -> bool {
    let Some((start, rest)) = shown.split_once(GAP) else { return shown == printed };
    let Some(tail) = printed.strip_prefix(start) else { return false };
    (0..=tail.len()).filter_map(|skipped| tail.get(skipped..)).any(|tail| fits(rest, tail))
}
