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
