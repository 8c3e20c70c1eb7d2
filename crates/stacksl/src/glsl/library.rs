//! The GLSL helper functions, and picking out those that a program needs.

use std::sync::LazyLock;

use crate::{Span, text::is_identifier_char};

const SOURCES: [&str; 3] = [
    include_str!("../../generated/math.glsl"),
    include_str!("../../generated/random.glsl"),
    include_str!("../../generated/noise.glsl"),
];

const PREFIX: &str = "stacksl_";

/// Each function's name and source, with the comment above it.
static FUNCTIONS: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let all = SOURCES.join("\n").replace('\r', "");
    let named = |source: &str| Some((calls(source).next()?.to_owned(), format!("{}\n", source.trim_end())));
    all.split("\n\n").filter_map(named).collect()
});

fn without_comment(line: &str) -> (&str, &str) {
    line.split_at(line.find("//").unwrap_or(line.len()))
}

/// The library functions that some code names, in order.
fn calls(code: &str) -> impl Iterator<Item = &str> {
    let words = code.lines().flat_map(|line| without_comment(line).0.split(|c| !is_identifier_char(c)));
    words.filter(|word| word.starts_with(PREFIX))
}

fn source(name: &str) -> Option<&'static str> {
    FUNCTIONS.iter().find(|(known, _)| known == name).map(|(_, source)| source.as_str())
}

/// Gives parameters and variables a prefix, which keeps them out of reach of the user's macros.
fn prefix_locals(line: &str) -> String {
    const KEYWORDS: [&str; 15] = [
        "return", "if", "for", "float", "int", "uint", "vec2", "vec3", "vec4", "uvec2", "uvec3", "uvec4",
        "ivec3", "bvec4", "precise",
    ];
    let (code, comment) = without_comment(line);
    let mut prefixed = String::new();
    for piece in code.split_inclusive(|c| !is_identifier_char(c)) {
        let word = piece.trim_end_matches(|c| !is_identifier_char(c));
        let is_name = word.starts_with(|c: char| c.is_ascii_alphabetic()) && !KEYWORDS.contains(&word);
        if is_name && !piece.ends_with('(') && !prefixed.ends_with('.') {
            prefixed += "ssl_";
        }
        prefixed += piece;
    }
    prefixed + comment
}

/// The helpers that one slot needs, each after those that it calls.
#[derive(Default)]
pub(super) struct NeededHelpers {
    names: Vec<String>,
    pub(super) lines: Vec<(String, Option<Span>)>,
}

impl NeededHelpers {
    /// Adds those that a word's GLSL calls.
    pub(super) fn require(&mut self, code: &str, word: Span) {
        for name in calls(code) {
            if let Some(source) = source(name) {
                self.add(name, source, word);
            }
        }
    }

    fn add(&mut self, name: &str, source: &str, word: Span) {
        if self.names.iter().any(|known| known == name) {
            return;
        }
        self.names.push(name.to_owned());
        self.require(source, word);
        let guard = name.to_uppercase();
        let lines = [format!("#ifndef {guard}"), format!("#define {guard}")]
            .into_iter()
            .chain(source.lines().map(prefix_locals))
            .chain(["#endif".to_owned(), String::new()]);
        self.lines.extend(lines.map(|line| (line, Some(word))));
    }
}
