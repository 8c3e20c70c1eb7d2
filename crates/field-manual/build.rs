//! Lists the pages, so that a new one is tested without being named anywhere.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Its Rust blocks are the parts of one program, which `tests/ash_tutorial.rs` runs.
const ASH_TUTORIAL: &str = "docs/tutorial-ash.md";
/// The module that it has its reader copy.
const RENDERER: &str = "crates/field-guard/examples/guard_on_ash/renderer.rs";

fn main() -> Result<(), Box<dyn Error>> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rerun-if-changed=../../docs");
    println!("cargo::rerun-if-changed=../../{RENDERER}");
    fs::write(out.join("ash_tutorial.rs"), rust_blocks(&fs::read_to_string(root.join(ASH_TUTORIAL))?))?;
    fs::copy(root.join(RENDERER), out.join("renderer.rs"))?;

    let mut pages = vec![root.join("README.md")];
    for entry in fs::read_dir(root.join("docs"))? {
        pages.push(entry?.path());
    }
    pages.retain(|page| page.extension().is_some_and(|it| it == "md") && !page.ends_with(ASH_TUTORIAL));
    let mut code = String::new();
    for page in &pages {
        let name = page.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        code += &format!("#[doc = include_str!({page:?})]\nmod page_{name} {{}}\n");
    }
    Ok(fs::write(out.join("pages.rs"), code)?)
}

fn rust_blocks(page: &str) -> String {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix("rust\n")).collect()
}
