//! Khronos's own programs, as a second opinion on SPIR-V.

use std::io::Write;
use std::process::{Command, Stdio};

/// Panics unless `spirv-val` takes the module for Vulkan.
#[track_caller]
pub fn validate(name: &str, words: &[u32]) {
    if let Err(why) = run("spirv-val", &["--target-env", "vulkan1.3", "--scalar-block-layout", "-"], words) {
        panic!("{name} is not valid: {why}");
    }
}

/// The module after these passes of `spirv-opt`.
#[track_caller]
pub fn optimise(words: &[u32], passes: &[&str]) -> Vec<u32> {
    bytemuck::pod_collect_to_vec(&run("spirv-opt", &[passes, &["-", "-o", "-"]].concat(), words).unwrap())
}

fn run(program: &str, arguments: &[&str], words: &[u32]) -> Result<Vec<u8>, String> {
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("{program}, from spirv-tools: {error}"));
    child.stdin.take().unwrap().write_all(bytemuck::cast_slice(words)).unwrap();
    let output = child.wait_with_output().unwrap();
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into_owned())
    }
}
