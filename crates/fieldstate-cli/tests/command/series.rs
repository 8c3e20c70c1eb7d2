//! `--series`.

use crate::sandbox::{Sandbox, shader};

/// At step `s`, invocation `i` of 64 gives its probe and its first channel `s + i`, and every third step gives the
/// second channel `s`. One body is born at each step.
fn sandbox() -> Sandbox {
    let scene = r#"dt = 0.5
        probes.height = {}
        pools.bodies.capacity = 4096
        stats = { channels = ["=speed", "a,\"b\""], accumulate = true }
        passes = [{ shader = "sim.comp", threads = 64, bind.step = "step" }]"#;
    let declarations = "layout(push_constant) uniform P { uint step; } pc;
        {% property \"height\" %}\n{% property \"fieldStats\" %}\n{% property \"bodies\" %}";
    let body = "height(float(pc.step + i)); fieldStatsRecord(0, float(pc.step + i));
        if (i == 0u && pc.step % 3u == 0u) fieldStatsRecord(1, float(pc.step));
        uvec2 id; if (i == 0u) bodiesSpawn(id);";
    Sandbox::with(scene, &shader(declarations, body))
}

impl Sandbox {
    /// Of `rows.csv`. An empty cell is `None`.
    pub(crate) fn column(&self, name: &str) -> Vec<Option<f64>> {
        let mut reader = csv::Reader::from_path(self.path("rows.csv")).unwrap();
        let place = reader.headers().unwrap().iter().position(|column| column == name);
        let place = place.unwrap_or_else(|| panic!("no {name} in {:?}", reader.headers()));
        let cell = |record: csv::StringRecord| {
            Some(&record[place]).filter(|it| !it.is_empty()).map(|it| it.parse().unwrap())
        };
        reader.records().map(Result::unwrap).map(cell).collect()
    }
}

fn by_step(steps: impl Iterator<Item = u32>, figure: impl Fn(f64) -> f64) -> Vec<Option<f64>> {
    steps.map(|steps| Some(figure((steps - 1).into()))).collect()
}

#[test]
fn every_step_has_a_row_of_its_own_figures() {
    let (sandbox, steps) = (sandbox(), 1..=900);
    sandbox.run("--steps 900 --series rows.csv --quantiles 1 --report report.html");
    let assert_is = |name: &str, figure: &dyn Fn(f64) -> f64| {
        assert_eq!(sandbox.column(name), by_step(steps.clone(), figure), "{name}")
    };
    assert_is("steps", &|step| step + 1.0);
    assert_is("time", &|step| 0.5 * (step + 1.0));
    assert_is("bodies.alive", &|step| step + 1.0);
    for name in ["height", "'=speed"] {
        assert_is(&format!("{name}.count"), &|_| 64.0);
        for (figure, offset) in [("min", 0.0), ("mean", 31.5), ("median", 31.5), ("max", 63.0), ("q1", 63.0)]
        {
            assert_is(&format!("{name}.{figure}"), &|step| step + offset);
        }
    }
    assert_eq!(sandbox.column("a,\"b\".mean")[..5], [Some(0.0), None, None, Some(3.0), None]);
    let report = sandbox.text("report.html");
    assert!(
        report.contains("steps 1 to 900") && report.contains("<b>height.mean</b> <small>31.5"),
        "{report}"
    );
}

#[test]
fn an_instrument_that_a_step_skips_has_no_figures_in_its_row() {
    let sandbox = sandbox();
    sandbox.edit("scene.toml", "threads = 64", "threads = 64, every = 4");
    sandbox.run("--steps 10 --every 3 --series rows.csv");
    assert_eq!(sandbox.column("steps"), [3.0, 6.0, 9.0].map(Some));
    assert_eq!(sandbox.column("height.count"), [0.0, 0.0, 64.0].map(Some));
    assert_eq!(sandbox.column("'=speed.min"), [None, None, Some(8.0)]);
}

#[test]
fn a_probe_of_vectors_has_each_components_exact_extremes() {
    let sandbox = sandbox();
    sandbox.edit("scene.toml", "height = {}", "height.samples = 4");
    sandbox.edit("sim.comp", "height(float(pc.step + i))", "if (pc.step > 0u) height(vec2(i, pc.step))");
    sandbox.run("--steps 3 --series rows.csv");
    assert_eq!(sandbox.column("height.x.max"), [None, Some(63.0), Some(63.0)]);
    assert_eq!(sandbox.column("height.y.mean"), [None, Some(1.0), Some(2.0)]);
    assert_eq!(sandbox.column("height.max"), [None; 3]);
}

#[test]
fn a_resumed_run_continues_its_series_with_no_row_twice() {
    let sandbox = sandbox();
    sandbox.run("--steps 5 --every 2 --series rows.csv --checkpoint run.npz");
    sandbox.run("--steps 5 --every 2 --series rows.csv --resume run.npz");
    let whole = sandbox.text("rows.csv");
    assert_eq!(sandbox.column("height.min"), by_step((2..=10).step_by(2), |step| step));

    // As a killed run leaves it, and as a spreadsheet saves it.
    for left in
        [format!("{whole}1"), format!("{whole}12,6,6"), format!("\u{feff}{}", whole.replace('\n', "\r\n"))]
    {
        sandbox.write("rows.csv", left);
        let line =
            "run . --headless --steps 5 --every 2 --series rows.csv --resume run.npz --report report.html";
        sandbox.line(line).said_once("after step 5 are made again");
        assert_eq!(sandbox.text("rows.csv"), whole);
        assert!(sandbox.text("report.html").contains("steps 2 to 10"));
    }
    assert!(sandbox.text("rows.old-1.csv").starts_with(&whole));

    for (other, cause) in [(whole.replace(',', ";"), "`steps,time`"), (format!("{whole}total,1\n"), "line 7")]
    {
        sandbox.write("rows.csv", &other);
        sandbox
            .line("run . --headless --steps 1 --series rows.csv --resume run.npz")
            .failed_with(&["rows.csv", cause]);
        assert_eq!(sandbox.text("rows.csv"), other);
    }
}

#[test]
fn a_series_beside_numbered_checkpoints_is_not_lost_and_a_gap_in_it_is_told() {
    let sandbox = sandbox();
    let run = "run . --headless --series rows.csv --every 2";
    let checkpoints = "--checkpoint run-{step}.npz --every checkpoint=3";
    sandbox.line(&format!("{run} --steps 9 {checkpoints}")).said_once("run-{step}.npz (3 files)");
    let whole = sandbox.text("rows.csv");
    sandbox.line(&format!("{run} --steps 3 {checkpoints}")).succeeded();
    assert_eq!(sandbox.text("rows.old-1.csv"), whole);

    let warns = |steps| {
        let line = format!("{run} --steps 0 --resume run-00000{steps}.npz");
        sandbox.line(&line).succeeded().stderr.contains("rows.csv ends at step 2")
    };
    assert_eq!([3, 6].map(warns), [false, true]);
    sandbox.line("run . --headless --steps 1 --checkpoint %04d.npz").said_once("write exactly {step}");
}

#[test]
#[cfg(unix)]
fn a_slow_reader_gets_every_row() {
    let sandbox = sandbox();
    sandbox.script("run --steps 3000 --series /dev/stdout | { sleep 3; cat; } > rows.csv").succeeded();
    assert_eq!(sandbox.column("height.min"), by_step(1..=3000, |step| step));
}

#[test]
#[cfg(unix)]
fn a_killed_run_resumes_from_its_periodic_checkpoint_without_a_gap() {
    let sandbox = sandbox();
    let outputs = "--series rows.csv --checkpoint run.npz --every checkpoint=7";
    let mut running = crate::running::Running::start(&sandbox, &format!("run . --headless {outputs}"));
    let step =
        || field_checkpoint::Checkpoint::load(sandbox.path("run.npz")).map_or(0, |it| it.step() as u32);
    field_testkit::wait_until("it has been rewritten", || step() > 14);
    running.signal(libc::SIGKILL);
    running.outcome();
    let killed_after = step();
    sandbox.run(&format!("--steps 20 --resume run.npz {outputs}"));
    assert!(killed_after % 7 == 0 && step() == killed_after + 20 && !sandbox.path("run.old-1.npz").exists());
    assert_eq!(sandbox.column("'=speed.min"), by_step(1..=killed_after + 20, |step| step));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_ends_the_run_and_keeps_its_state() {
    let sandbox = sandbox();
    sandbox
        .line("run . --headless --series /dev/full --checkpoint run.npz")
        .failed_with(&["/dev/full", "No space"]);
    assert!(sandbox.run("--steps 0 --resume run.npz")["steps"].as_u64().unwrap() > 0);
}
