//! What each crate may depend on. One that is not named here brings in no shader compiler and no window, whatever its
//! features, so a new crate is held to that until someone decides otherwise.

use anyhow::{Result, ensure};

use crate::process::Run;
use crate::workspace::{Crate, Workspace};

/// The starts of the names of other people's crates.
const COMPILER: &[&str] = &["glslang", "naga"];
const WINDOW: &[&str] = &["winit", "egui"];

const MAY_HAVE_A_COMPILER: [&str; 6] =
    ["field-build", "field-frame", "field-glsl", "field-lsp", "field-scene", "field-slot"];
const MAY_HAVE_BOTH: [&str; 3] = ["field-view", "fieldstate", "fieldstate-cli"];

pub(super) fn check(workspace: &Workspace, crates: &[Crate]) -> Result<()> {
    let forbid = |selection: &str, names: &[&str]| -> Result<()> {
        let tree =
            workspace.cargo(&format!("tree --locked --edges no-dev --prefix none {selection}")).read()?;
        let found = tree.lines().find(|line| names.iter().any(|name| line.starts_with(name)));
        ensure!(found.is_none(), "`cargo tree {selection}` has {}", found.unwrap_or_default());
        Ok(())
    };
    let both = &[COMPILER, WINDOW].concat();
    for Crate { name, .. } in crates.iter().filter(|it| !MAY_HAVE_BOTH.contains(&&*it.name)) {
        let forbidden = if MAY_HAVE_A_COMPILER.contains(&&**name) { WINDOW } else { both };
        forbid(&format!("--package {name} --all-features"), forbidden)?;
    }
    for name in ["field-glsl", "field-frame"] {
        forbid(&format!("--package {name} --no-default-features"), both)?;
    }
    forbid("--package fieldstate --no-default-features --features checkpoint,serde", both)?;
    forbid("--package fieldstate", WINDOW)?;
    forbid("--workspace", &["pyo3"])?;
    forbid("--package fieldstate-cli --no-default-features", WINDOW)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_published_crates_keep_to_it_and_each_exception_is_one_of_them() -> Result<()> {
        let workspace = Workspace::find()?;
        let crates = workspace.published_crates()?;
        for name in MAY_HAVE_A_COMPILER.iter().chain(&MAY_HAVE_BOTH) {
            assert!(crates.iter().any(|it| it.name == *name), "{name}");
        }
        check(&workspace, &crates)
    }

    #[test]
    fn a_crate_that_is_not_named_may_have_no_compiler() -> Result<()> {
        let newcomer = Crate { name: "field-testkit".into(), is_library: true, has_default_features: false };
        let refusal = check(&Workspace::find()?, &[newcomer]).unwrap_err().to_string();
        assert!(refusal.contains("field-testkit --all-features` has glslang"), "{refusal}");
        Ok(())
    }
}
