//! `cargo xtask shaders`: makes `crates/*/generated/` from `shaders/`.
//!
//! | Source | Result |
//! |---|---|
//! | `shaders/CRATE/NAME.comp`, `.vert`, `.frag` | `NAME.comp.spv` and so on, validated |
//! | `shaders/CRATE/NAME.glsl` | a copy with its includes read in, unless the name starts with `_` |
//! | the shaders of a crate in [`WRAPPED`] | also `shaders.rs`, their typed wrappers |
//! | `shaders/include/` | nothing: it is on every include path |
//! | the folders in [`TREES`] | exact copies |
//! | the plain ash [`RENDERER`] | a copy for each other crate whose example uses it |
//! | StackSL's table of words | `docs/stacksl-words.md` |

mod inline;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use field_build::{Build, Shaders, SpirvVersion};

/// Folders of `shaders/` that are copied whole, and the crate that gets each.
const TREES: [(&str, Option<&str>); 3] =
    [("scenes", Some("field-scene")), ("examples", Some("fieldstate")), ("benches", None)];

/// The scenes whose shaders the facade's examples use too.
const EXAMPLE_SCENES: [&str; 3] = ["gpu-state", "orbits", "swirl"];

/// Crates whose shaders also get typed wrappers, and the crate that those call. A build script would do the same,
/// but as a build dependency glslang is compiled a second time.
const WRAPPED: [(&str, &str); 1] = [("field-build", "field_frame")];

/// Crates whose shaders are helpers, to be spliced into others. Any shader can take those of SPIR-V 1.3.
const HELPERS: [&str; 3] = ["field-guard", "field-inspect", "field-program"];

/// The shader of the guard's example, whose faults are to have lines.
const WITH_LINES: &str = "field-guard/example.comp";

/// The examples' plain ash renderer, and the crates that get a copy, since a package holds only its own folder.
const RENDERER: (&str, [&str; 2]) =
    ("crates/field-guard/examples/guard_on_ash/renderer.rs", ["field-probe", "field-stats"]);

type Files = BTreeMap<PathBuf, Vec<u8>>;

/// Brings every generated folder up to date. Nothing is written unless every shader is good.
pub(crate) fn write(root: &Path) -> Result<()> {
    let wanted = generate(root)?;
    for (path, _) in drift(root, &wanted)? {
        let shown = path.strip_prefix(root)?.display();
        if let Some(bytes) = wanted.get(&path) {
            fs::create_dir_all(path.parent().unwrap_or(root))?;
            fs::write(&path, bytes).with_context(|| format!("cannot write {shown}"))?;
            println!("wrote {shown}");
        } else {
            fs::remove_file(&path).with_context(|| format!("cannot remove {shown}"))?;
            // This stops at the first folder that is not empty.
            let _ = path.ancestors().skip(1).try_for_each(fs::remove_dir);
            println!("removed {shown}");
        }
    }
    Ok(())
}

/// Fails if [`write()`] would change anything.
pub(crate) fn check(root: &Path) -> Result<()> {
    let mut lines = String::new();
    for (path, fault) in drift(root, &generate(root)?)? {
        lines += &format!("\n  {} {fault}", path.strip_prefix(root)?.display());
    }
    ensure!(lines.is_empty(), "generated files are out of date; run `cargo xtask shaders`{lines}");
    Ok(())
}

fn drift(root: &Path, wanted: &Files) -> Result<Vec<(PathBuf, &'static str)>> {
    let mut drift = Vec::new();
    for folder in entries(&root.join("crates"))? {
        let present = files_under(&folder.join("generated"))?;
        drift.extend(
            present.into_iter().filter(|path| !wanted.contains_key(path)).map(|p| (p, "has no source")),
        );
    }
    for (path, bytes) in wanted {
        match fs::read(path) {
            Ok(present) if present == *bytes => {}
            Ok(_) => drift.push((path.clone(), "differs")),
            Err(_) => drift.push((path.clone(), "is missing")),
        }
    }
    Ok(drift)
}

fn generate(root: &Path) -> Result<Files> {
    let mut files =
        Files::from([(root.join("docs/stacksl-words.md"), stacksl::word_reference().into_bytes())]);
    let include = root.join("shaders/include");
    let generated = |name: &str| root.join("crates").join(name).join("generated");
    let (renderer, borrowers) = (root.join(RENDERER.0), RENDERER.1);
    if renderer.is_file() {
        let bytes = fs::read(renderer)?;
        files.extend(borrowers.map(|name| (generated(name).join("renderer.rs"), bytes.clone())));
    }
    for folder in entries(&root.join("shaders"))?.into_iter().filter(|path| path.is_dir() && *path != include)
    {
        let name = file_name(&folder)?;
        if let Some(&(_, owner)) = TREES.iter().find(|(tree, _)| *tree == name) {
            for path in files_under(&folder)? {
                let (bytes, relative) = (fs::read(&path)?, path.strip_prefix(&folder)?);
                let is_example =
                    name == "scenes" && EXAMPLE_SCENES.iter().any(|scene| relative.starts_with(scene));
                let crates = owner.into_iter().chain(is_example.then_some("fieldstate"));
                files.extend(crates.map(|to| (generated(to).join(name).join(relative), bytes.clone())));
            }
        } else {
            ensure!(root.join("crates").join(name).is_dir(), "shaders/{name}/ is not named after a crate");
            for (file, bytes) in crate_files(root, &folder, &include)? {
                files.insert(generated(name).join(file), bytes);
            }
        }
    }
    Ok(files)
}

fn crate_files(root: &Path, folder: &Path, include: &Path) -> Result<Vec<(String, Vec<u8>)>> {
    let mut files = Vec::new();
    let mut build = Build::new().include_dir(include);
    // The copy that field-build was compiled with may be the very one that this run replaces.
    let random = root.join("shaders/field-rng/random.glsl");
    if random.is_file() {
        build = build.property("fieldRandom", inline::standalone(&random, include)?);
    }
    if HELPERS.iter().any(|name| folder.ends_with(name)) {
        build = build.spirv_version(SpirvVersion::V1_3);
    }
    let mut with_lines = build.clone().keep_lines();
    for path in entries(folder)? {
        let name = file_name(&path)?;
        match name.rsplit('.').next() {
            Some("glsl") if name.starts_with('_') => {}
            Some("glsl") => files.push((name.to_owned(), inline::standalone(&path, include)?.into_bytes())),
            _ if path.ends_with(WITH_LINES) => with_lines = with_lines.shaders(&path),
            Some("comp" | "vert" | "frag") => build = build.shaders(&path),
            _ => bail!("{} is not a .glsl, .comp, .vert or .frag file", path.display()),
        }
    }
    let runtime = WRAPPED.iter().find(|(name, _)| folder.ends_with(name)).map(|(_, runtime)| *runtime);
    let shaders = build.runtime_crate(runtime.unwrap_or_default()).compile()?;
    if runtime.is_some() {
        files.push((Shaders::WRAPPERS_FILE.to_owned(), shaders.wrappers()?.into_bytes()));
    }
    shaders.warnings().for_each(|warning| eprintln!("{warning}"));
    for (name, spirv) in shaders.spirv().chain(with_lines.compile()?.spirv()) {
        validate(&spirv).with_context(|| format!("cannot validate {name} from {}", folder.display()))?;
        files.push((name, spirv));
    }
    Ok(files)
}

fn validate(spirv: &[u8]) -> Result<()> {
    let mut command = Command::new("spirv-val");
    command.args(["--target-env", "vulkan1.2", "--scalar-block-layout", "-"]);
    let mut child = match command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn() {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!(
            "spirv-val is not installed: it is in the package `spirv-tools` (apt, dnf, pacman, Homebrew) \
             and in the Vulkan SDK"
        ),
        child => child.context("cannot start spirv-val")?,
    };
    let sent = child.stdin.take().context("spirv-val has no input")?.write_all(spirv);
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "spirv-val: {}", String::from_utf8_lossy(&output.stderr).trim_end());
    Ok(sent?)
}

/// What a folder holds, sorted, without hidden files and editors' backups.
fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))? {
        let path = entry?.path();
        let name = file_name(&path)?;
        if !name.starts_with('.') && !name.ends_with('~') {
            paths.push(path);
        }
    }
    paths.sort();
    Ok(paths)
}

fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    if folder.is_dir() {
        for path in entries(folder)? {
            // A link is never followed, so that a stale one cannot lead to removing files elsewhere.
            if path.is_dir() && !path.is_symlink() {
                files.extend(files_under(&path)?)
            } else {
                files.push(path)
            }
        }
    }
    Ok(files)
}

fn file_name(path: &Path) -> Result<&str> {
    path.file_name()
        .and_then(|name| name.to_str())
        .with_context(|| format!("{} is not UTF-8", path.display()))
}
