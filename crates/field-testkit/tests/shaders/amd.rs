//! Compiles every shader with AMD's compiler, through Mesa's RADV, which can pretend to have a card.
//!
//! It reports code that it cannot compile only on standard error, and still returns a pipeline. So it runs in a child
//! process, and anything that it prints is a failure. `cargo xtask drivers` runs these tests.

mod null_device;

use std::process::Command;

use self::null_device::NullDevice;
use crate::inventory::{all_programs, guarded_programs, inspected_programs};

const FAMILY: &str = "RADV_FORCE_FAMILY";
/// The child prints this before each program's name, so that a message can be laid at its door.
const MARK: &str = "compiling ";
const LAST: &str = "nothing more";

#[test]
#[ignore = "needs Mesa's RADV"]
fn polaris() {
    compiles_in_silence("amd::polaris", &["polaris10"]);
}

#[test]
#[ignore = "needs Mesa's RADV"]
fn rdna2() {
    compiles_in_silence("amd::rdna2", &["navi21"]);
}

#[test]
#[ignore = "needs Mesa's RADV"]
fn rdna3() {
    compiles_in_silence("amd::rdna3", &["gfx1100", "navi31"]);
}

/// Runs `test` again as the child. `names` are what different versions of Mesa call the family.
fn compiles_in_silence(test: &str, names: &[&str]) {
    if let Ok(family) = std::env::var(FAMILY) {
        return compile_all(&family);
    }
    let mut refusals = String::new();
    for name in names {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child
            .args([test, "--exact", "--ignored", "--nocapture"])
            .env(FAMILY, name)
            .env("RADV_DEBUG", "nocache");
        let output = child.output().unwrap();
        let printed = String::from_utf8_lossy(&output.stderr);
        let Some(start) = printed.find(MARK) else {
            refusals += &printed;
            continue;
        };
        let complaints = complaints(&printed[start..]);
        assert!(complaints.is_empty(), "for {name}, AMD's compiler printed:\n{}", complaints.concat());
        assert!(output.status.success() && printed.ends_with(&format!("{MARK}{LAST}\n")), "{printed}");
        return;
    }
    panic!("RADV cannot pretend to be {names:?}:\n{refusals}");
}

fn compile_all(family: &str) {
    let programs = all_programs().into_iter().chain(guarded_programs());
    // Inspected shaders are slow to compile, and the scenes have every kind of stage.
    let inspected = inspected_programs(field_inspect::Method::Mixed).into_iter();
    let programs = programs.chain(inspected.filter(|program| program.name.contains("scenes/fountain")));
    let device = NullDevice::new(family);
    for program in programs {
        eprintln!("{MARK}{}", program.name);
        device.compile(&program.stages);
    }
    eprintln!("{MARK}{LAST}");
}

/// Each program's name with its messages, for those that have any.
fn complaints(printed: &str) -> Vec<&str> {
    printed.split(MARK).filter(|section| section.lines().count() > 1).collect()
}

#[test]
fn a_message_is_blamed_on_the_program_before_it() {
    let printed = "compiling a.comp\ncompiling b.comp\nACO ERROR:\n  find_lsb\ncompiling c.comp\n";
    assert_eq!(complaints(printed), ["b.comp\nACO ERROR:\n  find_lsb\n"]);
}
