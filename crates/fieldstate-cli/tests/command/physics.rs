//! The built-in scenes that have a published or an exact answer.

use crate::built_in::pixels;
use crate::sandbox::Sandbox;

fn written_out(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.line(&format!("new . --from {name}")).succeeded();
    assert_eq!(sandbox.line("check .").succeeded().stderr, "");
    sandbox
}

/// Ghia, Ghia and Shin, Journal of Computational Physics 48 (1982), table I, at a Reynolds number of 100.
const CENTRE_LINE: [(f64, f64); 4] =
    [(0.1719, -0.1015), (0.4531, -0.2109), (0.8516, 0.2315), (0.9688, 0.7887)];

#[test]
fn the_cavity_has_the_flow_of_ghia_ghia_and_shin() {
    const SIDE: usize = 24;
    let sandbox = written_out("cavity");
    let json = sandbox
        .run(&format!("--set N={SIDE} --set iterations=8 --steps 900 --save velocity=v.npy --png out.png"));
    assert!(
        json["faults"] == serde_json::json!([]) && json["stats"][0]["max"].as_f64().unwrap() < 1e-3,
        "{}",
        json["stats"][0]["max"]
    );

    let velocity = sandbox.array("v.npy").1;
    let rightward = |row: usize| velocity[2 * (row * SIDE + SIDE / 2)];
    for (height, published) in CENTRE_LINE {
        let among_rows = height * SIDE as f64 - 0.5;
        let (row, share) = (among_rows as usize, among_rows.fract());
        let found = (1.0 - share) * rightward(row) + share * rightward(row + 1);
        assert!((found - published).abs() < 0.02, "{found} at {height}");
    }
    let (width, picture) = pixels(sandbox.read("out.png"));
    assert!(picture[width / 2][0] > 150 && picture[picture.len() - 1][0] < 30, "the lid is the fastest");
}

#[test]
fn a_row_of_the_cloth_hangs_as_a_catenary() {
    let sandbox = written_out("cloth");
    let chain = "--set ROWS=1 --set COLUMNS=25 --set pinned=true --set radius=0 --set drag=5";
    sandbox.run(&format!("{chain} --steps 240 --save points=points.npy"));

    // A chain of length 2 between pins 1.6 apart has 2 a sinh(0.8 / a) = 2.
    let scale = (0..200).fold(1.0_f64, |scale, _| 0.8 / (1.0 / scale).asinh());
    let points = sandbox.array("points.npy").1;
    for (index, point) in points.chunks(4).enumerate() {
        let along = (index as f64 - 12.0) / 12.0;
        let (x, y) = (scale * (along / scale).asinh(), 0.9 + scale.hypot(along) - scale.hypot(1.0));
        // A parabola of that length is 0.008 off.
        assert!((point[0] - x).hypot(point[1] - y) < 0.005, "{point:?}, and not {x}, {y}");
    }
}

#[test]
fn the_cloth_comes_to_lie_over_the_ball_and_hides_it() {
    let sandbox = written_out("cloth");
    let json = sandbox.run("--set COLUMNS=21 --steps 60 --save points=points.npy --png out.png");
    assert!(
        json["faults"] == serde_json::json!([])
            && json["probes"]["stretch"]["exact_max"][0].as_f64().unwrap() < 0.02
    );
    let points = sandbox.array("points.npy").1;
    let points: Vec<_> = points.chunks(4).collect();
    assert!(points.iter().all(|point| point[0].hypot(point[1]).hypot(point[2]) > 0.55));
    assert!((points[220][1] - 0.562).abs() < 0.005 && points[0][1] < 0.0, "{:?}", points[220]);
    let (width, picture) = pixels(sandbox.read("out.png"));
    let [red, _, blue] = picture[330 * width + width / 2];
    assert!(red > blue, "the blue ball shows through");
}

#[test]
fn the_ising_model_has_onsagers_magnetisation_and_energy() {
    let sandbox = written_out("ising");
    let json = sandbox.run("--set N=64 --set BURN_IN=100 --steps 1100 --series rows.csv");
    let mean = |channel: usize| json["stats"][channel]["mean"].as_f64().unwrap();
    // Runs of this length scatter by about 0.0005 and 0.001.
    assert!((mean(0) - 0.9113).abs() < 0.004 && (mean(1) + 1.7456).abs() < 0.008, "{}, {}", mean(0), mean(1));
    let after_burn_in: f64 = sandbox.column("magnetisation.mean")[100..].iter().flatten().sum();
    assert!((after_burn_in / 1000.0 - mean(0)).abs() < 1e-9);
}

const GRAVITY: f64 = 9.81;

struct Drop {
    x: f64,
    y: f64,
    speed: f64,
    density: f64,
}

fn drops(sandbox: &Sandbox, file: &str) -> Vec<Drop> {
    let drop = |lanes: &[f32]| {
        let [x, y, rightward, upward, density] = std::array::from_fn(|lane| f64::from(lanes[lane]));
        Drop { x, y, speed: rightward.hypot(upward), density }
    };
    sandbox.record_floats(file).chunks(7).map(drop).collect()
}

#[test]
fn water_at_rest_has_hydrostatic_pressure() {
    const DEPTH: f64 = 0.5;
    let sandbox = written_out("dam-break");
    // It starts with no pressure at all, so that the right one has to come from the simulation.
    sandbox.edit("setup.comp", "vec2(0.0), density", "vec2(0.0), 1.0");
    let tank = "--set TANK=1 --set WIDTH=1 --set HEIGHT=0.5 --set N=512 --set viscosity=0.5";
    let json = sandbox.run(&format!("{tank} --steps 200 --save drops=drops.npy"));
    assert_eq!(json["faults"], serde_json::json!([]));

    let sound2 = json["params"]["SOUND"].as_f64().unwrap().powi(2);
    for drop in drops(&sandbox, "drops.npy") {
        let (pressure, wanted) = (sound2 * (drop.density - 1.0), GRAVITY * (DEPTH - drop.y));
        // Near the surface the pressure is nothing, so there the 5% are of that a fifth of the way down.
        assert!(
            (pressure - wanted).abs() < 0.05 * wanted.max(0.2 * GRAVITY * DEPTH),
            "{pressure}, not {wanted}, at {}",
            drop.y
        );
        assert!(drop.speed < 0.01 * (GRAVITY * DEPTH).sqrt(), "{}", drop.speed);
    }
}

#[test]
fn the_front_of_a_collapsing_column_never_outruns_ritters() {
    const SIDE: f64 = 1.0;
    let sandbox = written_out("dam-break");
    let outputs = "--every 4 --save drops=drops-{step}.npy --save clock=clock-{step}.npy";
    let json = sandbox.run(&format!("--set WIDTH=1 --set HEIGHT=1 --set N=625 --steps 48 {outputs}"));
    let (fastest_front, mut last) = (2.0 * (GRAVITY * SIDE).sqrt(), (0.0, SIDE));
    for step in (4..=48).step_by(4) {
        let time = sandbox.array(&format!("clock-{step:06}.npy")).1[0];
        let front =
            drops(&sandbox, &format!("drops-{step:06}.npy")).iter().map(|drop| drop.x).fold(0.0, f64::max);
        assert!(
            front - last.1 <= fastest_front * (time - last.0),
            "it goes from {last:?} to {front} at {time}"
        );
        last = (time, front);
    }
    assert!(
        (SIDE + 0.5 * fastest_front * last.0..3.1).contains(&last.1),
        "it is under way, and short of the wall: {last:?}"
    );

    // The last substep's length follows from the largest speed before it.
    let [sound, spacing] = ["SOUND", "SPACING"].map(|name| json["params"][name].as_f64().unwrap());
    let [substep, speed] =
        ["substep", "speed"].map(|name| json["probes"][name]["exact_max"][0].as_f64().unwrap());
    assert!(
        (substep / 1000.0 * (sound + speed) / (0.9 * spacing) - 1.0).abs() < 0.002 && speed > 0.1 * sound
    );
}

#[test]
fn a_flock_sees_what_brute_force_does_and_lines_up() {
    let sandbox = written_out("flock");
    let before = sandbox.run("--set N=1000 --steps 90 --checkpoint run.npz --save places=places.npy");
    let json = sandbox.run("--set N=1000 --steps 1 --resume run.npz");
    let (places, sight) = (sandbox.array("places.npy").1, json["params"]["SIGHT"].as_f64().unwrap());
    let is_seen = |a: &[f64], b: &[f64]| (a[0] - b[0]).hypot(a[1] - b[1]).hypot(a[2] - b[2]) < sight;
    let mut wanted: Vec<_> = places
        .chunks(4)
        .map(|own| places.chunks(4).filter(|other| is_seen(own, other)).count() - 1)
        .collect();
    let samples = |json: &serde_json::Value, probe: &str| -> Vec<f64> {
        json["probes"][probe]["samples"]
            .as_array()
            .unwrap()
            .iter()
            .map(|sample| sample[0].as_f64().unwrap())
            .collect()
    };
    let mut found: Vec<_> = samples(&json, "company").into_iter().map(|count| count as usize).collect();
    found.sort_unstable();
    wanted.sort_unstable();
    assert!(found == wanted && wanted[500] > 10);
    assert!(samples(&before, "order").iter().sum::<f64>() > 900.0);
}
