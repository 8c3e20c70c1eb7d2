use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use field_checkpoint::{Array, NpyFile, Scalar};
use serde_json::Value;
use tempfile::TempDir;

/// A folder, with a space in its name, that the command runs in.
pub(crate) struct Sandbox(TempDir);

pub(crate) struct Outcome {
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// A compute shader of 64 threads a group, in which `i` is the thread's index.
pub(crate) fn shader(declarations: &str, body: &str) -> String {
    format!(
        "#version 450\n#extension GL_EXT_buffer_reference : require\n#extension GL_EXT_scalar_block_layout : require\n\
         layout(local_size_x = 64) in;\n\
         layout(std430, buffer_reference) buffer Floats {{ float a[]; }};\n\
         {declarations}\nvoid main() {{\nuint i = gl_GlobalInvocationID.x;\n{body}\n}}\n"
    )
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self(tempfile::Builder::new().prefix("my scene ").tempdir().unwrap())
    }

    /// With `scene.toml` and `sim.comp`.
    pub(crate) fn with(scene: &str, shader: &str) -> Self {
        let sandbox = Self::new();
        sandbox.write("scene.toml", scene);
        sandbox.write("sim.comp", shader);
        sandbox
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub(crate) fn edit(&self, name: &str, from: &str, to: &str) {
        let text = self.text(name);
        assert!(text.contains(from), "{name} has no {from:?}");
        self.write(name, text.replace(from, to));
    }

    pub(crate) fn write_doubles(&self, name: &str, shape: &[u64], values: &[f64]) {
        Array::new(Scalar::F64, shape, bytemuck::cast_slice(values).to_vec())
            .unwrap()
            .save(self.path(name))
            .unwrap();
    }

    /// A `.npy` file's shape and numbers.
    pub(crate) fn array(&self, name: &str) -> (Vec<u64>, Vec<f64>) {
        let array = NpyFile::open(self.path(name)).unwrap().read(Scalar::F64).unwrap();
        (array.shape().to_vec(), bytemuck::pod_collect_to_vec(array.bytes()))
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let binary = std::env::var_os("FIELDSTATE_BINARY").unwrap_or(env!("CARGO_BIN_EXE_fieldstate").into());
        let mut command = Command::new(std::path::absolute(binary).unwrap());
        command.args(arguments).current_dir(self.0.path()).env("FIELDSTATE_VALIDATION", "1");
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command
    }

    pub(crate) fn call(&self, arguments: &[&str]) -> Outcome {
        self.command(arguments).output().unwrap().into()
    }

    /// Splits `line` at its spaces.
    pub(crate) fn line(&self, line: &str) -> Outcome {
        self.call(&line.split(' ').collect::<Vec<_>>())
    }

    /// Runs `scene.toml`, which must succeed, and returns the JSON.
    pub(crate) fn run(&self, options: &str) -> Value {
        self.line(&format!("run scene.toml --headless --json {options}")).succeeded().json()
    }
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self::new(output.status.code(), stdout, stderr)
    }
}

impl Outcome {
    pub(crate) fn new(status: Option<i32>, stdout: String, stderr: String) -> Self {
        assert!(!stderr.to_lowercase().contains("validation") && !stderr.contains("panicked"), "{stderr}");
        assert!(!stdout.contains('\x1b') && !stderr.contains('\x1b'), "escape codes went into a pipe");
        Self { status, stdout, stderr }
    }

    #[track_caller]
    pub(crate) fn succeeded(self) -> Self {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self
    }

    /// Exit status 1, with all of `phrases` on standard error.
    #[track_caller]
    pub(crate) fn failed_with(&self, phrases: &[&str]) {
        assert_eq!(self.status, Some(1), "expected {phrases:?}, got: {}", self.stderr);
        for phrase in phrases {
            assert!(self.stderr.contains(phrase), "no {phrase:?} in: {}", self.stderr);
        }
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
