//! What a shader sees of a library: its public declarations, with stubs for its functions.
//!
//! These hold no name but the public ones and GLSL's own types, so only a macro of one of those names can reach them.

use field_spirv::spirv::Decoration;
use field_spirv::{Module, Op};

use crate::directive::directive;
use crate::line::tokens;

#[derive(Debug, Default)]
pub(crate) struct LibraryHeader {
    /// The library's `#extension` lines.
    pub(crate) extensions: Vec<String>,
    /// The names of their members are anyone's, so they must stand above the user's macros.
    pub(crate) structs: Vec<String>,
    pub(crate) lines: Vec<String>,
}

impl LibraryHeader {
    /// `preprocessed` is the text that `module` was compiled from. The constants with ids from `first_own_id` on are not
    /// the shader's to see.
    pub(crate) fn new(preprocessed: &str, module: &Module, first_own_id: u32) -> Self {
        let mut header = Self { lines: specialization_constants(module, first_own_id), ..Self::default() };
        let mut section: Option<(Option<&str>, String)> = None;
        for line in preprocessed.lines().chain(["#pragma field_private"]) {
            match directive(line.trim()) {
                Some(("extension", _)) => header.extensions.push(line.to_owned()),
                Some(("pragma", pragma)) if pragma.starts_with("field_") => {
                    section.take().into_iter().for_each(|(guard, text)| header.add_section(guard, &text));
                    let argument =
                        pragma.strip_prefix("field_public").map(|rest| rest.trim_matches(['(', ')', ' ']));
                    section = argument.map(|guard| (Some(guard).filter(|it| !it.is_empty()), String::new()));
                }
                Some(_) => {}
                None => section.iter_mut().for_each(|(_, text)| text.extend([line, " "])),
            }
        }
        header
    }

    /// A section with a guard is declared once, however many libraries and plain includes have it.
    fn add_section(&mut self, guard: Option<&str>, mut text: &str) {
        let (mut structs, mut lines) = (Vec::new(), Vec::new());
        while let Some((declaration, rest)) = split_declaration(text) {
            match declaration.split_once('{') {
                Some(_) if declaration.starts_with("struct ") => {
                    structs.push(with_precision(declaration) + ";")
                }
                Some((signature, _)) => lines.push(stub(signature)),
                None if declaration.starts_with("const ") => {
                    lines.push(declaration.replacen("const", "const highp", 1))
                }
                None => {}
            }
            text = rest;
        }
        for (list, new) in [(&mut self.structs, structs), (&mut self.lines, lines)] {
            let guard = guard.filter(|_| !new.is_empty());
            list.extend(
                guard.into_iter().flat_map(|guard| [format!("#ifndef {guard}"), format!("#define {guard}")]),
            );
            list.extend(new.into_iter().chain(guard.map(|_| "#endif".to_owned())));
        }
    }
}

/// They say that the shader includes the library, even if it calls none of it.
fn specialization_constants(module: &Module, first_own_id: u32) -> Vec<String> {
    let declaration = |(id, constant_id): (u32, u32)| {
        let &[_, _, value] = module.all(Op::SpecConstant).find(|it| it.get(1) == Some(&id))? else {
            return None;
        };
        Some(format!("layout(constant_id = {constant_id}) const highp uint {} = {value}u;", module.name(id)?))
    };
    module
        .decorated(Decoration::SpecId)
        .filter(|&(_, id)| id < first_own_id)
        .filter_map(declaration)
        .collect()
}

/// The text up to the first `;` or the first block's `}`, and what follows.
fn split_declaration(text: &str) -> Option<(&str, &str)> {
    let mut depth = 0;
    let ends = |c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth == 0 && matches!(c, ';' | '}')
    };
    let (declaration, rest) = text.split_at(text.find(ends)? + 1);
    Some((declaration.trim(), rest))
}

/// A function of this signature that has no parameter names, and does nothing.
fn stub(signature: &str) -> String {
    let (head, parameters) = signature.split_once('(').unwrap_or((signature, ""));
    let without_name =
        |words: &str| words.trim().rsplit_once(' ').map_or(String::new(), |(ty, _)| with_precision(ty));
    let parameters: Vec<_> = parameters.trim().trim_end_matches(')').split(',').map(without_name).collect();
    let body = match without_name(head) {
        result if result == "void" => String::new(),
        result => format!("{result} fieldStub_; return fieldStub_;"),
    };
    format!("{}({}) {{ {body} }}", with_precision(head), parameters.join(", "))
}

/// A user's `precision mediump` must not narrow what we are given or give back.
fn with_precision(declaration: &str) -> String {
    let is_number = |word: &str| {
        matches!(
            word.trim_end_matches(['2', '3', '4']),
            "float" | "int" | "uint" | "vec" | "ivec" | "uvec" | "mat"
        )
    };
    let words =
        tokens(declaration).flat_map(|word| is_number(word).then_some("highp").into_iter().chain([word]));
    words.collect::<Vec<_>>().join(" ")
}
