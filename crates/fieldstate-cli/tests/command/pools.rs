use serde_json::json;

use crate::sandbox::{Sandbox, shader};

const SCENE: &str = r#"
pools.cells = { capacity = 1024, alive = 1 }
buffers.age = { type = "float", count = 1024 }
[[passes]]
shader = "sim.comp"
over = "cells"
bind.age = "age"
"#;

/// Each cell has a child at every step, and dies at the age of three.
fn sandbox(scene: &str) -> Sandbox {
    let declarations = "{% property \"cells\" %}\nlayout(push_constant) uniform P { Floats age; } pc;";
    let body = "if (i >= cellsCount()) return;
        uint place = cellsPlace(i);
        uvec2 child;
        if (cellsSpawnNth(i, child)) pc.age.a[child.x] = 0.0;
        if (++pc.age.a[place] == 3.0) cellsKill(cellsId(place));";
    Sandbox::with(scene, &shader(declarations, body))
}

/// The JSON of those cells' pool, from the number of each age.
fn expected(steps: u32) -> serde_json::Value {
    let (mut ages, mut births, mut deaths, mut refused) = ([1, 0, 0], 1, 0, 0);
    for _ in 0..steps {
        let alive: u32 = ages.iter().sum();
        let born = alive.min(1024 - alive);
        (births, deaths, refused) = (births + born, deaths + ages[2], refused + alive - born);
        ages = [born, ages[0], ages[1]];
    }
    json!({ "capacity": 1024, "alive": births - deaths, "births": births, "deaths": deaths, "refused": refused })
}

#[test]
fn the_counters_follow_the_cpu_and_a_full_pool_says_so() {
    let sandbox = sandbox(SCENE);
    for steps in [0, 5, 30] {
        let outcome = sandbox.line(&format!("run scene.toml --headless --json --steps {steps}")).succeeded();
        assert_eq!(outcome.json()["pools"]["cells"], expected(steps));
        assert_eq!(outcome.stderr.contains("births have been refused"), steps == 30, "{}", outcome.stderr);
    }
}

#[test]
fn each_setup_pass_sees_the_births_of_the_one_before() {
    let pass = &SCENE[SCENE.find("[[passes]]").unwrap()..];
    let sandbox = sandbox(&format!("{SCENE}once = true\n{pass}once = true\n{pass}"));
    assert_eq!(sandbox.run("--steps 3")["pools"]["cells"], expected(5));
}

#[test]
fn a_resumed_pool_equals_an_unbroken_one() {
    let sandbox = sandbox(SCENE);
    sandbox.run("--steps 30 --save age=whole.npy");
    sandbox.run("--steps 14 --checkpoint half.npz");
    assert_eq!(
        sandbox.run("--steps 16 --resume half.npz --save age=parts.npy")["pools"]["cells"],
        expected(30)
    );
    assert!(sandbox.read("whole.npy") == sandbox.read("parts.npy"));

    sandbox.edit("scene.toml", "capacity = 1024", "capacity = 1000");
    let resume = "run scene.toml --headless --steps 1 --resume half.npz";
    sandbox.line(resume).failed_with(&["pool `cells`", "1024", "1000"]);
    sandbox.line(&format!("{resume} --allow-changes")).failed_with(&["capacity 1024, and now has 1000"]);
}

#[test]
fn mistakes_are_named_at_their_line() {
    for (from, to, phrases) in [
        ("over = \"cells\"", "over = \"cell\"", ["scene.toml:6", "did you mean `cells`?"]),
        ("over = \"cells\"", "over = \"cells\"\nthreads = 1", ["scene.toml:6", "takes no `threads`"]),
        ("capacity = 1024", "capacity = 0", ["scene.toml:2", "capacity"]),
        ("alive = 1", "alive = 1025", ["scene.toml:2", "1024"]),
        ("pools.cells", "probes.cells = {}\npools.cells", ["scene.toml:3", "another property"]),
    ] {
        sandbox(&SCENE.replace(from, to)).line("check scene.toml").failed_with(&phrases);
    }
    let careless = Sandbox::with(
        SCENE,
        &shader("layout(push_constant) uniform P { Floats age; } pc;", "pc.age.a[0] = 1.0;"),
    );
    assert!(careless.line("check scene.toml").succeeded().stderr.contains("never calls `cellsCount()`"));
}

#[test]
fn the_fountain_turns_its_drops_over_and_is_drawn() {
    let sandbox = Sandbox::new();
    sandbox.line("new . --from fountain").succeeded();
    assert_eq!(sandbox.line("check scene.toml").succeeded().stderr, "");
    let json = sandbox.run("--steps 200 --knob flow=0.0625 --png out.png");
    let count = |name: &str| json["pools"]["drops"][name].as_u64().unwrap();
    assert_eq!((count("births"), count("refused")), (200 * 64, 0));
    assert!(count("deaths") > 1000 && count("alive") > 8000, "{}", json["pools"]);
    // The last step's newborns have yet to move.
    assert_eq!(json["probes"]["fieldProbe"]["finite_count"], count("alive") - 64);

    let (_, pixels) = crate::built_in::pixels(sandbox.read("out.png"));
    assert!(pixels.iter().filter(|pixel| pixel[2] > 60).count() > 10_000);
}
