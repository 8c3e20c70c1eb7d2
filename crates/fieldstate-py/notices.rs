//! Gathers the licence notices of other people's code in the module. `pyproject.toml` puts the file into the wheel.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::Value;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const FILE: &str = "THIRD-PARTY-NOTICES.txt";
const INTRODUCTION: &str = "\
This package is built with the Rust crates that are listed here, and with the libraries and fonts that they contain.
Below the list, each licence or notice that comes with them is given once, under the names of the files that hold it.
A crate that comes with none is under the standard text of the licence that the list gives for it.
";
/// In lower case.
const NOTICE_NAMES: [&str; 6] = ["license", "licence", "unlicense", "copying", "copyright", "notice"];
const UNBUILT_FOLDERS: [&str; 3] = ["benches", "examples", "tests"];

pub(crate) fn write() -> Result<()> {
    let metadata = metadata()?;
    println!("cargo::rerun-if-changed={}/Cargo.lock", text(&metadata["workspace_root"]));

    let (mut page, mut holders) = (format!("{INTRODUCTION}\n"), BTreeMap::<String, Vec<String>>::new());
    for package in linked_packages(&metadata) {
        let name = format!("{} {}", text(&package["name"]), text(&package["version"]));
        page += &format!("{name}: {}\n", text(&package["license"]));
        for credit in items(&package["authors"]).chain([&package["repository"]]).filter_map(Value::as_str) {
            page += &format!("    {credit}\n");
        }
        let folder = Path::new(text(&package["manifest_path"])).with_file_name("");
        for (file, notice) in notices_in(&folder, package["license_file"].as_str())? {
            holders
                .entry(notice)
                .or_default()
                .push(format!("{name}: {}", file.strip_prefix(&folder)?.display()));
        }
    }
    let rule = "=".repeat(80);
    for (notice, files) in holders {
        page += &format!("\n{rule}\n{}\n{rule}\n\n{notice}\n", files.join("\n"));
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join(FILE), page)?)
}

fn metadata() -> Result<Value> {
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args([
        "metadata",
        "--format-version=1",
        "--features=python",
        "--filter-platform",
        &env::var("TARGET")?,
    ]);
    let output = cargo.stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err("`cargo metadata` failed".into());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// Other people's packages that this one depends on, other than for its build or its tests.
fn linked_packages(metadata: &Value) -> impl Iterator<Item = &Value> {
    let graph = &metadata["resolve"];
    let (mut reached, mut unvisited) = (BTreeSet::new(), vec![&graph["root"]]);
    while let Some(id) = unvisited.pop() {
        if reached.insert(text(id)) {
            let all =
                items(&graph["nodes"]).filter(|node| node["id"] == *id).flat_map(|node| items(&node["deps"]));
            let linked = all.filter(|it| items(&it["dep_kinds"]).any(|usage| usage["kind"].is_null()));
            unvisited.extend(linked.map(|it| &it["pkg"]));
        }
    }
    items(&metadata["packages"])
        .filter(move |it| reached.contains(text(&it["id"])) && !it["source"].is_null())
}

/// Each notice of a crate, with the file that holds it.
fn notices_in(folder: &Path, declared: Option<&str>) -> Result<Vec<(PathBuf, String)>> {
    let files = files_under(folder)?;
    let font_folders: Vec<_> =
        files.iter().filter(|it| has_ending(it, &["ttf", "otf"])).map(|it| it.parent()).collect();
    let is_notice = |file: &&PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        (NOTICE_NAMES.iter().any(|start| name.starts_with(start)) && !has_ending(file, &["rs", "cfg"]))
            || (has_ending(file, &["txt"]) && font_folders.contains(&file.parent()))
            || declared.is_some_and(|declared| **file == folder.join(declared))
    };
    let mut notices = Vec::new();
    for file in files.iter().filter(is_notice) {
        notices.push((file.clone(), read(file)?));
    }
    if notices.is_empty() {
        // A C library within such a crate has its notice at the top of each file, above the first directive.
        for file in files.iter().filter(|file| has_ending(file, &["c", "cpp", "h"])) {
            let top =
                read(file)?.lines().take_while(|line| !line.starts_with('#')).collect::<Vec<_>>().join("\n");
            notices.extend(top.contains("Copyright").then(|| (file.clone(), top.trim_end().to_owned())));
        }
    }
    Ok(notices)
}

/// Sorted, so that every build writes the same file.
fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if !path.is_dir() {
            files.push(path);
        } else if !UNBUILT_FOLDERS.iter().any(|name| path.ends_with(name)) {
            files.extend(files_under(&path)?);
        }
    }
    files.sort();
    Ok(files)
}

fn has_ending(file: &Path, endings: &[&str]) -> bool {
    file.extension().is_some_and(|ending| endings.iter().any(|known| ending == *known))
}

fn read(file: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(file)?).replace("\r\n", "\n").trim_end().to_owned())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
