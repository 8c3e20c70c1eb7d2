//! The generated structs. Shaders that declare the same struct share one Rust type, so one buffer fits them all.

use super::names::{Names, OUR_TYPES};

/// Stands for a struct's own name in its definition, until it has one.
pub(super) const NAME: &str = "$name";

/// A Rust type, as the shared module spells it.
#[derive(Clone)]
pub(super) struct Rust {
    pub(super) text: String,
    pub(super) borrows: bool,
}

impl Rust {
    pub(super) fn owned(text: impl Into<String>) -> Self {
        Self { text: text.into(), borrows: false }
    }

    pub(super) fn array(self, len: u32) -> Self {
        Self { text: format!("[{}; {len}]", self.text), ..self }
    }
}

struct RustStruct {
    glsl_name: String,
    name: String,
    code: String,
}

pub(super) struct Structs {
    module: String,
    names: Names,
    definitions: Vec<RustStruct>,
    used: Vec<usize>,
}

impl Structs {
    /// `module` is the name of the module that will hold them.
    pub(super) fn new(module: String) -> Self {
        Self { module, names: Names::new(&[OUR_TYPES]), definitions: Vec::new(), used: Vec::new() }
    }

    /// The path of the struct with this definition, as any generated module can spell it.
    pub(super) fn define(&mut self, glsl_name: &str, code: String) -> String {
        let known =
            self.definitions.iter().position(|known| known.glsl_name == glsl_name && known.code == code);
        let index = known.unwrap_or_else(|| {
            let name = self.names.claim(glsl_name);
            self.definitions.push(RustStruct { glsl_name: glsl_name.to_owned(), name, code });
            self.definitions.len() - 1
        });
        if !self.used.contains(&index) {
            self.used.push(index);
        }
        format!("super::{}::{}", self.module, self.definitions[index].name)
    }

    /// Re-exports, under their GLSL names, the structs that were asked for since the last call.
    pub(super) fn take_exports(&mut self, names: &mut Names) -> String {
        let mut code = String::new();
        for RustStruct { glsl_name, name, .. } in self.used.drain(..).map(|index| &self.definitions[index]) {
            let local = names.claim(glsl_name);
            let rename = if local == *name { String::new() } else { format!(" as {local}") };
            code += &format!("pub use super::{}::{name}{rename};\n", self.module);
        }
        code
    }

    pub(super) fn module(&self) -> &str {
        &self.module
    }

    pub(super) fn code(&self) -> String {
        self.definitions
            .iter()
            .map(|definition| format!("\n{}", definition.code.replace(NAME, &definition.name)))
            .collect()
    }
}
