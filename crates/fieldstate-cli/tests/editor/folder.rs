use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

pub(crate) const SCENE: &str = r#"buffers.cells = { type = "float", count = 64 }
[[passes]]
shader = "sim.comp"
threads = 64
bind.cells = "cells"
"#;

/// The line, from 0, on which the body of a [`shader`] starts.
pub(crate) const BODY: u64 = 8;

/// A compute shader for [`SCENE`], in which `i` is the thread's index. `declarations` are one line.
pub(crate) fn shader(declarations: &str, body: &str) -> String {
    format!(
        "#version 450\n#extension GL_EXT_buffer_reference : require\nlayout(local_size_x = 64) in;\n\
         layout(std430, buffer_reference) buffer Floats {{ float a[]; }};\n\
         layout(push_constant) uniform P {{ Floats cells; }} pc;\n\
         {declarations}\nvoid main() {{\nuint i = gl_GlobalInvocationID.x;\n{body}\n}}\n"
    )
}

pub(crate) fn binary() -> PathBuf {
    let binary = std::env::var_os("FIELDSTATE_BINARY").unwrap_or(env!("CARGO_BIN_EXE_fieldstate").into());
    std::path::absolute(binary).unwrap()
}

/// A folder whose name needs escapes in a URI.
pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::Builder::new().prefix("my scène [1] 100%20 #").tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// With brackets as Helix leaves them, and with escapes in lower case, which is not how the server spells them.
    pub(crate) fn uri(&self, name: &str) -> String {
        let path = self.path(name).to_str().unwrap().replace('\\', "/");
        let escaped = path.trim_start_matches('/').bytes().map(|byte| match byte {
            b'/' | b'.' | b'[' | b']' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => {
                char::from(byte).to_string()
            }
            _ => format!("%{byte:02x}"),
        });
        format!("file:///{}", String::from_iter(escaped))
    }
}
