//! Running the `fieldstate` command, and the spring step as a scene for it.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

const SPRING_SHADERS: [(&str, &str); 4] = [
    ("_particles.glsl", shader_text!("benches/_particles.glsl")),
    ("_spring.glsl", shader_text!("benches/_spring.glsl")),
    ("scatter.comp", shader_text!("benches/scatter.comp")),
    ("spring.comp", shader_text!("benches/spring.comp")),
];

/// Runs a scene headless, and returns its JSON.
pub(crate) fn run_in<'a>(
    folder: &Path,
    command: &Path,
    scene: &str,
    steps: u32,
    options: impl IntoIterator<Item = &'a str>,
) -> Result<serde_json::Value> {
    let mut run = Command::new(command);
    run.current_dir(folder)
        .args(["run", scene, "--headless", "--json", "--steps", &steps.to_string()])
        .args(options);
    let output = run.output().with_context(|| format!("cannot start {}", command.display()))?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// The wall time of a step, from a run's JSON.
pub(crate) fn micros_a_step(json: &serde_json::Value) -> Result<f64> {
    json["timing"]["wall_us_per_step"].as_f64().context("there is no timing")
}

/// A folder with the scene. An instrument is given as its table in the scene, and the macro that makes the step feed it.
pub(crate) fn spring_scene(count: u32, instrument: Option<(&str, &str)>) -> Result<TempDir> {
    let folder = tempfile::tempdir()?;
    SPRING_SHADERS.iter().try_for_each(|(name, text)| fs::write(folder.path().join(name), text))?;
    let bind = "threads = 'N', bind = { state = 'state', previous = 'state.previous', anchors = 'anchors', heat = 'heat', \
                first = 0, count = 'N', dt = 'dt' }";
    let (table, define) = instrument
        .map(|(table, define)| (format!("{table} = {{}}"), format!("defines.{define} = 1,")))
        .unwrap_or_default();
    let scene = format!(
        "params.N = {count}
        buffers.state = {{ type = 'vec4', count = '2 * N', ping-pong = true }}
        buffers.anchors = {{ type = 'vec4', count = 'N' }}
        buffers.heat = {{ type = 'vec4', count = 'N' }}
        {table}
        passes = [{{ shader = 'scatter.comp', once = true, {bind} }}, {{ shader = 'spring.comp', {define} {bind} }}]"
    );
    fs::write(folder.path().join("scene.toml"), scene)?;
    Ok(folder)
}
