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

/// An array of one number, with no axes.
pub(crate) fn scalar<T: bytemuck::Pod>(scalar: Scalar, value: T) -> Array {
    Array::new(scalar, &[], bytemuck::bytes_of(&value).to_vec()).unwrap()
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

    /// A scene whose one cell gains 1 at each step. `more` goes at the top of its file.
    pub(crate) fn counter(more: &str) -> Self {
        let scene = r#"buffers.cells = { type = "float", count = 1 }
            passes = [{ shader = "sim.comp", threads = 1, bind.cells = "cells" }]"#;
        let declarations = "layout(push_constant) uniform P { Floats cells; } pc;";
        Self::with(&format!("{more}\n{scene}"), &shader(declarations, "if (i == 0u) pc.cells.a[0] += 1.0;"))
    }

    /// A scene that stores the member `x`, of this type, in its one cell. `more` goes at the top of its file.
    pub(crate) fn storing(ty: &str, value: &str, more: &str) -> Self {
        let sandbox = Self::counter(more);
        sandbox.edit("scene.toml", "bind.cells", &format!("bind.x = {value}, bind.cells"));
        sandbox.edit("sim.comp", "cells; }", &format!("cells; {ty} x; }}"));
        sandbox.edit("sim.comp", "+= 1.0", "= float(pc.x)");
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

    /// The floats of a file of records that has nothing else.
    pub(crate) fn record_floats(&self, name: &str) -> Vec<f32> {
        let file = self.read(name);
        bytemuck::pod_collect_to_vec(&file[file.iter().position(|&byte| byte == b'\n').unwrap() + 1..])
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

    /// Runs a script in which `run` is the command's headless run of `scene.toml`.
    #[cfg(unix)]
    pub(crate) fn script(&self, script: &str) -> Outcome {
        let mut shell = Command::new("bash");
        shell.arg("-c").arg(format!("run() {{ \"$0\" run scene.toml --headless \"$@\"; }}; {script}"));
        shell
            .arg(self.command(&[]).get_program())
            .current_dir(self.0.path())
            .env("FIELDSTATE_VALIDATION", "1");
        shell.output().unwrap().into()
    }

    /// Runs `scene.toml`, which must succeed, and returns the numbers in `cells`.
    pub(crate) fn cells(&self, options: &str) -> Vec<f64> {
        self.run(&format!("{options} --save cells=cells.npy"));
        self.array("cells.npy").1
    }

    /// Changes entries of a checkpoint, as a user can with NumPy.
    pub(crate) fn edit_checkpoint(&self, name: &str, step: Option<u64>, entries: &[(&str, Array)]) {
        let mut from = zip::ZipArchive::new(std::io::Cursor::new(self.read(name))).unwrap();
        let mut to = zip::ZipWriter::new(fs::File::create(self.path(name)).unwrap());
        let step = step.map(|step| ("checkpoint/step", scalar(Scalar::F64, step as f64)));
        for index in 0..from.len() {
            let mut member = from.by_index(index).unwrap();
            let member_name = member.name().unwrap().into_owned();
            to.start_file(&member_name, zip::write::SimpleFileOptions::default()).unwrap();
            match entries.iter().chain(&step).find(|(key, _)| member_name == format!("{key}.npy")) {
                Some((_, array)) => {
                    field_checkpoint::write_npy_header(&mut to, array.scalar(), array.shape()).unwrap();
                    std::io::copy(&mut array.bytes(), &mut to).unwrap()
                }
                None => std::io::copy(&mut member, &mut to).unwrap(),
            };
        }
        to.finish().unwrap();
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

    /// Exit status 0, with `phrase` on standard error exactly once.
    #[track_caller]
    pub(crate) fn said_once(self, phrase: &str) -> Self {
        assert_eq!(self.stderr.matches(phrase).count(), 1, "{phrase:?} in: {}", self.stderr);
        self.succeeded()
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
