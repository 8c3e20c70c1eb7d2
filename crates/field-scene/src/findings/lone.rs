//! Checks a shader that no scene uses. Some program will give it macros and properties, so an error that could come
//! from their lack is only a warning.

use std::path::Path;

use field_diagnostic::{Diagnostic, Severity, Span};
use field_slot::{Compiler, ShaderLanguage, Source, Stage};

use super::{Findings, paths, reworded};
use crate::Loader;
use crate::draft::guess_constant;

const STAGES: [Stage; 3] = [Stage::Compute, Stage::Vertex, Stage::Fragment];
/// The endings of GLSL that do not name a stage.
const ANY_STAGE: [&str; 2] = ["glsl", "cs"];

impl Loader {
    /// Checks the GLSL or WGSL shader at this absolute path without a scene. It finds nothing in any other file, such as
    /// an include, which means something only inside a shader.
    #[doc(hidden)]
    pub fn check_shader(&self, shader: &Path) -> Findings {
        let (source, text) = (Source::file(shader), self.text_of(shader).unwrap_or_default());
        let mut findings = Findings { files: vec![shader.to_owned()], ..Findings::default() };
        let diagnostics = match ShaderLanguage::of(shader) {
            ShaderLanguage::Wgsl => check_wgsl(&self.compiler(), &source).unwrap_or_else(listed),
            ShaderLanguage::Glsl => self.check_glsl(&source, &stages_of(shader, &text), &mut findings),
            _ => Vec::new(),
        };
        for found in diagnostics {
            let in_shader = |message| Diagnostic::error(message).in_file(source.name());
            findings.add([if findings.has_file_of(&found) { found } else { reworded(&found, in_shader) }]);
        }
        findings
    }

    /// Gives the diagnostics of the stage that fits best.
    fn check_glsl(&self, source: &Source, stages: &[Stage], findings: &mut Findings) -> Vec<Diagnostic> {
        let guess = self.guess_properties(source);
        let compile = |&stage: &Stage| {
            guess.compiler.compile(source, stage).map_or_else(listed, |compiled| compiled.warnings().to_vec())
        };
        let Some(mut diagnostics) = stages.iter().map(compile).min_by_key(|all| errors(all).count()) else {
            return Vec::new();
        };
        let files = guess.compiler.files_of(source);
        let mut unknown = Vec::new();
        for (name, file) in guess.unknown.iter().flat_map(|name| files.iter().map(move |file| (name, file))) {
            let text = file.text().unwrap_or_default();
            let line = text.lines().position(|line| includes(line, name));
            unknown.extend(line.map(|line| {
                let why =
                    format_args!("no scene declares the property \"{name}\", so it is taken to be empty");
                Diagnostic::warning(why)
                    .in_file(file.path().display().to_string())
                    .at(text, Span::of_line(text, line + 1))
            }));
        }
        findings.files.extend(paths(files));
        if !unknown.is_empty() || errors(&diagnostics).next().is_some_and(|first| self.is_at_a_macro(first)) {
            diagnostics = diagnostics.into_iter().map(doubted).collect();
        }
        [unknown, diagnostics].concat()
    }

    /// Whether it points at a name in capitals.
    fn is_at_a_macro(&self, found: &Diagnostic) -> bool {
        let text = self.text_of(Path::new(found.file())).unwrap_or_default();
        let word = found.range().and_then(|range| text.get(range)).unwrap_or_default();
        word.starts_with(|c: char| c.is_ascii_uppercase())
            && word.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
    }
}

fn includes(line: &str, property: &str) -> bool {
    let code = line.split("//").next().unwrap_or_default();
    code.contains("{%") && code.contains(&format!("\"{property}\""))
}

fn doubted(found: Diagnostic) -> Diagnostic {
    if found.severity() != Severity::Error {
        return found;
    }
    let why = "no scene uses this shader, so it was compiled without the macros and properties that it may be given";
    found.with_severity(Severity::Warning).with_note(why)
}

/// Those that it could be for.
fn stages_of(shader: &Path, text: &str) -> Vec<Stage> {
    let is_glsl = shader.extension().is_some_and(|ending| ANY_STAGE.iter().any(|known| ending == *known));
    let is_whole =
        text.lines().any(|line| line.trim_start().starts_with("#version")) && text.contains("main");
    match Stage::from_path(shader) {
        Some(stage) => vec![stage],
        None if is_glsl && is_whole => STAGES.into(),
        None => Vec::new(),
    }
}

fn check_wgsl(compiler: &Compiler, source: &Source) -> Result<Vec<Diagnostic>, field_glsl::Error> {
    let (expanded, mut diagnostics) = (compiler.expand(source)?, Vec::new());
    for stage in STAGES {
        let survey = expanded.survey(stage)?;
        let unset = survey.constants.iter().filter(|constant| !constant.has_default);
        let compiler = unset.fold(compiler.clone(), |all, it| all.specialize(it.key(), guess_constant(it)));
        for entry in &survey.entry_points {
            let compiled = compiler.clone().entry(stage, entry).compile(source, stage);
            diagnostics.extend(compiled.err().into_iter().flat_map(listed));
        }
    }
    Ok(diagnostics)
}

fn listed(error: field_glsl::Error) -> Vec<Diagnostic> {
    error.diagnostics().to_vec()
}

fn errors(diagnostics: &[Diagnostic]) -> impl Iterator<Item = &Diagnostic> {
    diagnostics.iter().filter(|found| found.severity() == Severity::Error)
}
