//! `[stats]` as an experiment uses it: names, draws, totals that begin late or again, and `merge`.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, shader};

/// 64 threads, with `step`, the knob `T` and four `cells`.
fn scene(stats: &str, body: &str) -> Sandbox {
    let scene = format!(
        "buffers.cells = {{ type = 'float', count = 4 }}\nknobs.T = 1\n\
         passes = [{{ shader = 'sim.comp', threads = 64, bind = {{ cells = 'cells', step = 'step', T = 'T' }} }}]\n\
         [stats]\n{stats}\n"
    );
    let declarations = "layout(push_constant) uniform P { Floats cells; uint step; float T; } pc;\n\
                        {% property \"fieldStats\" %}";
    Sandbox::with(&scene, &shader(declarations, body))
}

fn figures<const N: usize>(channel: &Value, names: [&str; N]) -> [f64; N] {
    names.map(|name| channel[name].as_f64().unwrap_or_else(|| panic!("no {name} in {channel}")))
}

#[test]
fn named_channels_show_in_cards_quantiles_and_json_and_stay_text() {
    let sandbox = scene("channels = ['speed', '<b>é']", "fieldStatsRecord(i % 2u, float(i));");
    let seen = sandbox.run("--steps 1 --report run.html");
    assert_eq!([&seen["stats"][0]["name"], &seen["stats"][1]["name"]], ["speed", "<b>é"]);
    assert!(sandbox.text("run.html").contains("fieldStats[&lt;b&gt;é]"));
    let plain = sandbox.line("run . --headless --steps 1 --quantiles 1").said_once("fieldStats[speed]");
    assert_eq!(plain.stdout, "channel speed, quantile 1: 62\nchannel <b>é, quantile 1: 63\n");
}

#[test]
fn bad_settings_are_refused_with_their_line() {
    for (stats, cause) in [
        ("channels = ['a', 'b', 'a']", "two channels called \"a\""),
        ("channels = []", "1 to 64 channels, not 0"),
        ("channels = ['']", "1 to 64 characters"),
        ("channels = [\"a\\u001b[31m\"]", "no control character"),
        ("channels = ['a', 2]", "text in quotes"),
        ("channels = 'speed'", "or a list of names"),
        ("keep = 0", "from 1 to 536870912"),
        ("keep = 3\nchannels = 4", "from 4 to"),
        ("max-partials = 9\nkeep = 99", "only one of them"),
        ("from-step = 3\naccumulate = false", "`accumulate` is false"),
        ("from-step = -1", "a whole number"),
    ] {
        scene(stats, "").line("check .").failed_with(&["scene.toml:5", cause]);
    }
}

#[test]
fn a_draw_says_so_and_resumes_as_an_unbroken_run_goes_on() {
    let body = "for (uint k = 0u; k < uint(1000.0 * pc.T); k++) fieldStatsRecord(0u, float(k % 101u) + 0.01 * pc.cells.a[i % 4u]);";
    let sandbox = scene("keep = 5000", body);
    // A second pass feeds the draw's quantiles back.
    let feedback = "layout(push_constant) uniform P { Floats cells; } pc;\n{% property \"fieldStats\" %}";
    sandbox.write(
        "back.comp",
        shader(feedback, "if (i < 4u) pc.cells.a[i] += fieldStatsQuantile(0u, 0.2 * float(i + 1u));"),
    );
    sandbox.edit("scene.toml", "} }]", "} }, { shader = 'back.comp', threads = 4, bind.cells = 'cells' }]");

    let first =
        sandbox.line("run . --headless --json --steps 1 --quantiles 0.5").said_once("kept in a draw").json();
    let [calls, kept, error, sum] = figures(&first["stats"][0], ["calls", "kept_count", "draw_error", "sum"]);
    assert_eq!((calls, sum), (64_000.0, 64.0 * (0..1000).map(|k| f64::from(k % 101)).sum::<f64>()));
    assert!((2500.0..=5000.0).contains(&kept) && (0.04..0.07).contains(&error), "{kept}, {error}");
    assert!((first["stats"][0]["quantiles"][0].as_f64().unwrap() - 49.0).abs() <= 101.0 * error);

    let whole = (sandbox.run("--steps 4")["stats"].clone(), sandbox.cells("--steps 4"));
    sandbox.run("--steps 2 --checkpoint half.npz");
    let resumed = "--steps 2 --resume half.npz";
    assert_eq!((sandbox.run(resumed)["stats"].clone(), sandbox.cells(resumed)), whole);
}

#[test]
fn totals_begin_at_their_step_also_across_a_checkpoint() {
    let sandbox = scene("from-step = 5", "fieldStatsRecord(0u, float(pc.step));");
    let early =
        sandbox.line("run . --headless --json --steps 3 --checkpoint early.npz").said_once("from step 5");
    assert_eq!(
        (&early.json()["stats"][0]["calls"], &early.json()["stats"][0]["mean"]),
        (&json!(0), &json!(null))
    );
    for options in ["--steps 8", "--steps 5 --resume early.npz --checkpoint late.npz"] {
        assert_eq!(figures(&sandbox.run(options)["stats"][0], ["calls", "min", "mean"]), [192.0, 5.0, 6.0]);
    }

    sandbox.line("merge early.npz late.npz").said_once("the statistics in early.npz are empty");

    // The start can move for as long as it is still ahead.
    sandbox.edit("scene.toml", "from-step = 5", "from-step = 4");
    assert_eq!(sandbox.run("--steps 5 --resume early.npz")["stats"][0]["min"], 4);
    let late = "run . --headless --steps 1 --resume late.npz";
    sandbox.line(late).failed_with(&["from step 4", "began at step 5", "--restart-stats"]);
    assert_eq!(sandbox.run("--steps 1 --resume late.npz --restart-stats")["stats"][0]["min"], 8);
}

#[test]
fn a_run_that_settled_without_totals_can_begin_them() {
    let sandbox = scene("state-slots = 8", "fieldStatsRecord(0u, float(pc.step));");
    sandbox.run("--steps 3 --checkpoint settled.npz");
    sandbox.edit("scene.toml", "state-slots = 8", "accumulate = true");
    sandbox.line("run . --headless --steps 2 --resume settled.npz").failed_with(&["[stats]"]);
    let seen = sandbox.run("--steps 2 --resume settled.npz --restart-stats");
    assert_eq!(figures(&seen["stats"][0], ["calls", "mean"]), [128.0, 3.5]);
}

#[test]
fn totals_that_mix_a_knobs_values_say_so_and_restart_without_changing_the_simulation() {
    let body =
        "fieldStatsRecord(0u, pc.T); if (i == 0u) pc.cells.a[0] += fieldStatsSmoothedMean(0u, 0u, 2.0);";
    let sandbox = scene("accumulate = true", body);
    sandbox.run("--steps 5 --checkpoint cold.npz");
    let resume = |more: &str| {
        let line =
            format!("run . --headless --json --steps 5 --resume cold.npz --save cells=cells.npy {more}");
        let outcome = sandbox.line(&line).succeeded();
        let has_note = ["include steps at T = 1", "to begin the totals again, add --restart-stats"]
            .iter()
            .all(|part| outcome.stderr.contains(part));
        (outcome.json()["stats"][0]["mean"].as_f64().unwrap(), has_note, sandbox.array("cells.npy").1)
    };
    let (mixed, restarted) = (resume("--knob T=3"), resume("--knob T=3 --restart-stats"));
    assert_eq!([(mixed.0, mixed.1), (restarted.0, restarted.1)], [(2.0, true), (3.0, false)]);
    assert_eq!(mixed.2, restarted.2);
    assert!(!resume("--knob T=1").1);
    assert_eq!(sandbox.line("run . --headless --restart-stats").status, Some(2));
}

#[test]
fn the_first_invalid_step_is_told_long_afterwards_and_after_a_checkpoint() {
    let body =
        "fieldStatsRecord(i / 32u, pc.step % 4u == 3u && i > 40u ? uintBitsToFloat(0x7fc00000u) : 1.0);";
    let sandbox = scene("channels = 2", body);
    for options in ["--steps 6 --checkpoint run.npz", "--steps 4 --resume run.npz"] {
        let line = format!("run . --headless --json {options}");
        let seen = sandbox.line(&line).said_once("first NaN or Inf: step 3, invocation 41").json();
        let firsts = [0, 1].map(|channel| seen["stats"][channel]["first_non_finite"].clone());
        assert_eq!(firsts, [json!(null), json!({ "step": 3, "invocation": 41 })]);
        assert_eq!(seen["stats"][1]["invalid_count"], 0);
    }
}

#[test]
fn merging_runs_gives_what_one_run_of_all_their_values_would() {
    let stats = "channels = ['speed', 'energy']\naccumulate = true";
    let sandbox = scene(stats, "fieldStatsRecord(0u, 64.0 * pc.T + float(i)); fieldStatsRecord(1u, pc.T);");
    for run in 0..3 {
        sandbox.run(&format!("--steps 2 --knob T={run} --checkpoint {run}.npz"));
    }
    // With no driver, so that a cluster's login node can do it.
    let mut merge = sandbox.command(&["merge", "0.npz", "1.npz", "2.npz", "--json", "--quantiles", "0.5"]);
    let outcome = crate::sandbox::Outcome::from(merge.env("VK_DRIVER_FILES", "none").output().unwrap());
    let seen = outcome.said_once("fieldStats[energy]").json();
    let [calls, min, max, mean, variance] =
        figures(&seen["stats"][0], ["calls", "min", "max", "mean", "variance"]);
    assert_eq!([calls, min, max, mean], [384.0, 0.0, 191.0, 95.5]);
    assert!((variance - (192.0 * 192.0 - 1.0) / 12.0).abs() < 1e-9);
    assert_eq!(
        (&seen["stats"][0]["quantiles"], &seen["stats"][1]["name"]),
        (&json!([95.5]), &json!("energy"))
    );

    let alone = sandbox.line("merge 1.npz --json").succeeded().json();
    assert_eq!(alone["stats"], sandbox.run("--steps 2 --knob T=1")["stats"]);
    let twice = sandbox.line("merge 1.npz 1.npz --quantiles 0").said_once("count once");
    assert_eq!(twice.stdout, "channel speed, quantile 0: 64\nchannel energy, quantile 0: 1\n");
}

#[test]
fn merging_counts_each_step_of_a_run_once() {
    let sandbox = scene("accumulate = true", "fieldStatsRecord(0u, float(pc.step));");
    let calls = |files: &str| {
        sandbox.line(&format!("merge {files} --json")).succeeded().json()["stats"][0]["calls"].clone()
    };
    sandbox.run("--steps 10 --checkpoint a.npz");
    sandbox.run("--steps 10 --resume a.npz --checkpoint b{step}.npz --every checkpoint=4");
    sandbox.write("copy.npz", sandbox.read("b000020.npz"));
    for files in [
        "a.npz b000020.npz",
        "b000020.npz a.npz",
        "b000012.npz b000020.npz a.npz b000016.npz",
        "b000020.npz copy.npz b000020.npz",
    ] {
        assert_eq!(calls(files), 64 * 20, "{files}");
    }

    sandbox.run("--steps 3 --resume a.npz --knob T=2 --checkpoint branch.npz");
    sandbox
        .line("merge b000020.npz branch.npz")
        .failed_with(&["branch.npz with b000020.npz", "--restart-stats"]);
    // Their statistics are equal, and only the knob tells them apart.
    for knob in [2, 3] {
        sandbox.run(&format!(
            "--steps 3 --resume a.npz --restart-stats --knob T={knob} --checkpoint {knob}.npz"
        ));
    }
    assert_eq!(calls("2.npz 3.npz"), 64 * 6);
    assert_eq!(calls("a.npz 2.npz 3.npz"), 64 * 16);
}

#[test]
fn merging_and_resuming_refuse_channels_that_do_not_match() {
    let sandbox = scene("channels = ['speed', 'energy']", "fieldStatsRecord(0u, 1.0);");
    sandbox.run("--steps 1 --checkpoint first.npz");
    sandbox.edit("scene.toml", "'energy'", "'heat'");
    sandbox
        .line("run . --headless --steps 1 --resume first.npz")
        .failed_with(&["\"heat\" as channel 1", "\"energy\""]);
    sandbox.run("--steps 1 --checkpoint renamed.npz");
    sandbox.edit("scene.toml", "['speed', 'heat']", "1");
    sandbox.run("--steps 1 --checkpoint fewer.npz");
    let none = Sandbox::counter("");
    none.run("--steps 1 --checkpoint none.npz");
    sandbox.write("none.npz", none.read("none.npz"));

    for (other, phrases) in [
        ("renamed.npz", &["channel 1 is \"energy\" in first.npz, but \"heat\" in renamed.npz"][..]),
        ("fewer.npz", &["channel 0 is \"speed\" in first.npz, but unnamed", "but missing in fewer.npz"]),
        ("none.npz", &["none.npz", "no statistics"]),
        ("scene.toml", &["cannot merge scene.toml"]),
    ] {
        let outcome = sandbox.line(&format!("merge first.npz {other} --json"));
        outcome.failed_with(phrases);
        assert_eq!(outcome.stdout, "");
    }
}
