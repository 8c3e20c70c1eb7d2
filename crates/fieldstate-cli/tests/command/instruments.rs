use serde_json::{Value, json};

use crate::sandbox::{Sandbox, shader};

#[track_caller]
fn assert_has(object: &Value, expected: &Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(object.get(key), Some(value), "{key}");
    }
}

#[test]
fn the_json_describes_exactly_the_last_step() {
    let scene = r#"
        probes.fieldProbe.samples = 8
        probes.slice.ordinal-range = [10, 13]
        probes.silent = {}
        stats.channels = 2
        passes = [{ shader = "sim.comp", threads = 100, bind.step = "step" }]
    "#;
    let declarations = r#"layout(push_constant) uniform P { uint step; } pc;
        {% property "fieldProbe" %}
        {% property "slice" %}
        {% property "fieldStats" %}"#;
    let body = "if (i >= 100u) return;
        fieldProbe(pc.step == 17u && i >= 70u ? uintBitsToFloat(0x7fc00000u) : float(pc.step + i));
        slice(uvec2(i, 4294967295u));
        fieldStatsRecord(0u, float(pc.step + i));";
    let json = Sandbox::with(scene, &shader(declarations, body)).run("--steps 301 --quantiles 1,0");

    assert_eq!(json["steps"], 301);
    assert!(json["timing"]["gpu_us_per_step"].as_f64().unwrap() > 0.0);
    assert!(json["timing"]["wall_us_per_step"].as_f64().unwrap() > 0.0);
    let probes = &json["probes"];
    let expected = json!({ "dimensions": 1, "invocation_count": 100, "accepted_count": 100, "finite_count": 100,
        "nan_count": 0, "inf_count": 0, "non_zero_count": 100, "type_mismatch_count": 0,
        "exact_min": [300], "exact_max": [399], "first_non_finite": { "step": 17, "invocation": 70 } });
    assert_has(&probes["fieldProbe"], &expected);
    let samples = probes["fieldProbe"]["samples"].as_array().unwrap();
    assert!(
        samples.len() == 8 && samples.iter().all(|sample| (300..400).contains(&sample[0].as_u64().unwrap()))
    );
    let expected = json!({ "dimensions": 2, "invocation_count": 100, "accepted_count": 3, "first_non_finite": null,
        "exact_min": [10, 4_294_967_295_u32], "exact_max": [12, 4_294_967_295_u32] });
    assert_has(&probes["slice"], &expected);
    assert_has(&probes["silent"], &json!({ "invocation_count": 0, "exact_min": null, "samples": [] }));

    let expected = json!({ "calls": 100, "finite_count": 100, "invalid_count": 0, "non_zero_count": 100, "min": 300,
        "max": 399, "dropped_partials": 0, "quantiles": [399, 300] });
    assert_has(&json["stats"][0], &expected);
    for (key, expected) in [("mean", 349.5), ("variance", 833.25), ("sum", 34_950.0)] {
        assert!((json["stats"][0][key].as_f64().unwrap() / expected - 1.0).abs() < 1e-5, "{key}");
    }
    let centroids = json["stats"][0]["centroids"].as_array().unwrap();
    assert_eq!(centroids.iter().map(|centroid| centroid[1].as_f64().unwrap()).sum::<f64>(), 100.0);
    let nothing = json!({ "calls": 0, "min": null, "mean": null, "variance": null, "sum": 0, "quantiles": [null, null] });
    assert_has(&json["stats"][1], &nothing);
}

#[test]
fn what_setup_records_belongs_to_no_step() {
    let scene = r#"
        probes = { both = {}, early = {} }
        passes = [{ shader = "setup.comp", threads = 128, once = true }, { shader = "sim.comp", threads = 64 }]
    "#;
    let sandbox = Sandbox::with(scene, &shader("{% property \"both\" %}", "both(1.0);"));
    sandbox.write(
        "setup.comp",
        shader("{% property \"both\" %}\n{% property \"early\" %}", "both(2.0); early(3.0);"),
    );

    let json = sandbox.run("--steps 0");
    assert_has(
        &json,
        &json!({ "steps": 0, "stats": [], "timing": { "gpu_us_per_step": null, "wall_us_per_step": null } }),
    );
    assert_has(&json["probes"]["both"], &json!({ "invocation_count": 128, "exact_max": [2] }));

    let json = sandbox.run("--steps 1");
    assert_has(&json["probes"]["both"], &json!({ "invocation_count": 64, "exact_max": [1] }));
    assert_has(&json["probes"]["early"], &json!({ "invocation_count": 0, "exact_max": null }));
    assert_has(&json["setup"]["probes"]["early"], &json!({ "invocation_count": 128, "exact_max": [3] }));
}
