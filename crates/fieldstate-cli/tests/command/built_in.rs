use crate::sandbox::Sandbox;

pub(crate) fn pixels(png: Vec<u8>) -> (usize, Vec<[u8; 3]>) {
    let mut reader = png::Decoder::new(std::io::Cursor::new(png)).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let info = reader.next_frame(&mut bytes).unwrap();
    (info.width as usize, bytes.chunks(info.color_type.samples()).map(|p| [p[0], p[1], p[2]]).collect())
}

#[test]
fn gpu_state_is_the_default_and_follows_its_stated_law() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.line("run --headless --steps 600 --json --save anchors=anchors.npy").succeeded();
    let probe = &outcome.json()["probes"]["fieldProbe"];
    let speeds = probe["samples"].as_array().unwrap();
    let mean = speeds.iter().map(|sample| sample[0].as_f64().unwrap()).sum::<f64>() / 4096.0;
    assert!(probe["invocation_count"] == 40_000 && probe["finite_count"] == 40_000);
    assert!(speeds.len() == 4096 && (0.02..0.08).contains(&mean), "{mean}");
    assert!(outcome.stderr.contains("fieldProbe"), "the card is shown");

    sandbox.line("new .").succeeded();
    sandbox.write("force.stack", "input xyz 0.9 *");
    sandbox.run("--steps 20 --save state=state.npy --save heat=heat.npy");
    let [anchors, state, heat] = ["anchors.npy", "state.npy", "heat.npy"].map(|name| sandbox.array(name).1);
    // Under this force, a particle's offset and velocity are its anchor times one number each.
    let (mut offset, mut velocity, mut warmth) = (0.0_f64, 0.0_f64, 0.0);
    for _ in 0..20 {
        velocity += (0.9 - 4.0 * offset - 0.9 * velocity) / 60.0;
        offset += velocity / 60.0;
        warmth += 0.04 * (velocity.abs() - warmth);
    }
    let mut inner_half = 0;
    for ((anchor, particle), heat) in anchors.chunks(4).zip(state.chunks(8)).zip(heat) {
        let radius = anchor[0].hypot(anchor[1]);
        assert!(radius <= 0.8601 && anchor[2].abs() <= 0.25);
        inner_half += i32::from(radius < 0.86 / 2.0_f64.sqrt());
        for axis in 0..3 {
            assert!((particle[axis] - anchor[axis] * (1.0 + offset)).abs() < 1e-5);
            assert!((particle[4 + axis] - anchor[axis] * velocity).abs() < 1e-5);
        }
        assert!((heat - warmth * radius.hypot(anchor[2])).abs() < 1e-5);
    }
    assert!((inner_half - 20_000).abs() < 400, "{inner_half}");
}

#[test]
fn each_scene_can_be_written_out_run_and_drawn() {
    for name in ["gpu-state", "swirl", "orbits", "reaction-diffusion", "physarum"] {
        let sandbox = Sandbox::new();
        sandbox.line(&format!("new . --from {name}")).succeeded();
        assert_eq!(sandbox.line("check scene.toml").succeeded().stderr, "", "{name}");
        let json = sandbox.run("--steps 3 --png out.png");
        assert_eq!(json["faults"], serde_json::json!([]), "{name}");
        let instrument = json["stats"].get(0).unwrap_or(&json["probes"]["fieldProbe"]);
        assert!(instrument["finite_count"].as_u64().unwrap() >= 40_000, "{name}");

        let (_, pixels) = pixels(sandbox.read("out.png"));
        let bright = pixels.iter().filter(|pixel| pixel[0] > 60 || pixel[2] > 60).count();
        assert!((pixels.len() / 50..pixels.len() * 9 / 10).contains(&bright), "{name}: {bright}");
    }
}

#[test]
fn each_scene_with_a_grid_runs_cleanly_under_every_check_and_is_drawn() {
    // Each has a place in its picture that is far bluer than another.
    for (name, bluer, redder) in [("flock", [20, 20], [1000, 560]), ("dam-break", [20, 700], [0, 0])] {
        let sandbox = Sandbox::new();
        sandbox.line(&format!("new . --from {name}")).succeeded();
        assert_eq!(sandbox.line("check scene.toml").succeeded().stderr, "", "{name}");
        let json = sandbox.run("--set N=900 --steps 3 --races --origins --png out.png");
        assert_eq!(json["faults"], serde_json::json!([]), "{name}");
        assert!(
            json["neighbours"]["near"]["points"] == 900 && json["probes"]["speed"]["finite_count"] == 900
        );

        let (width, pixels) = pixels(sandbox.read("out.png"));
        let blueness =
            |[x, y]: [usize; 2]| i32::from(pixels[y * width + x][2]) - i32::from(pixels[y * width + x][0]);
        assert!(blueness(bluer) > blueness(redder) + 30, "{name}");
    }
}

#[test]
fn physarum_blurs_its_scent_and_adds_to_it_where_its_agents_land() {
    const SIDE: usize = 1024;
    let sandbox = Sandbox::new();
    sandbox.line("new . --from physarum").succeeded();
    sandbox.run("--steps 2 --checkpoint run.npz --save trail=before.npy");
    sandbox.run("--steps 1 --resume run.npz --save trail=after.npy --save agents=agents.npy");
    let [before, after] = ["before.npy", "after.npy"].map(|name| sandbox.array(name).1);

    let mut arrivals = vec![0.0_f64; SIDE * SIDE];
    for agent in sandbox.record_floats("agents.npy").chunks(4) {
        let [x, y] = [agent[0], agent[1]].map(|position| ((0.5 * position + 0.5) * SIDE as f32) as usize);
        arrivals[y * SIDE + x] += 1.0;
    }
    let blur = [0.25, 0.5, 0.25];
    for (x, y) in (1..SIDE - 1).flat_map(|y| (1..SIDE - 1).map(move |x| (x, y))) {
        let near =
            |k: usize| blur[k % 3] * blur[k / 3] * before[2 * ((y + k / 3 - 1) * SIDE + x + k % 3 - 1)];
        let expected = 0.92 * (0..9).map(near).sum::<f64>() + arrivals[y * SIDE + x].sqrt();
        // The scent is held in half floats.
        assert!((after[2 * (y * SIDE + x)] - expected).abs() <= expected / 256.0, "at {x}, {y}");
    }
}

#[test]
fn new_overwrites_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/sim.comp", "precious");
    sandbox.line("new mine").failed_with(&["sim.comp", "already exists"]);
    assert!(sandbox.text("mine/sim.comp") == "precious" && !sandbox.path("mine/scene.toml").exists());
    sandbox.line("new other --from orbit").failed_with(&["did you mean `orbits`?"]);
}

#[test]
fn a_draw_shows_the_newest_half_and_the_report_keeps_text_as_text() {
    let scene = r#"
        buffers.state = { type = "float", init = [7], ping-pong = true }
        probes.fieldProbe = {}
        picture = { size = [4, 2], background = [0, 0, 1] }
        [[passes]]
        shader = "sim.comp"
        threads = 1
        bind = { next = "state", last = "state.previous" }
        slots.add = { stack = "1 + # </pre><script>" }
        [[draws]]
        vertex = "left.vert"
        fragment = "level.frag"
        vertices = 3
        bind = { state = "state", aspect = "aspect" }
    "#;
    let declarations = "layout(push_constant) uniform P { Floats next; Floats last; } pc;
        {{ stack.auto.add }}\n{% property \"fieldProbe\" %}";
    let body = "if (i == 0u) fieldProbe(pc.next.a[0] = add(vec4(pc.last.a[0])).x);";
    let sandbox = Sandbox::with(scene, &crate::sandbox::shader(declarations, body));
    let vertex = "#version 450\nvoid main() { gl_Position = vec4(vec2[](vec2(0, -9), vec2(0, 9), vec2(-9, 0))[gl_VertexIndex], 0, 1); }";
    let fragment = "#version 450
        layout(binding = 0) readonly buffer State { float a[]; } state;
        layout(push_constant) uniform P { float aspect; } pc;
        layout(location = 0) out vec4 pixel;
        void main() { pixel = vec4(state.a[0], pc.aspect, 0, 255) / 255.0; }";
    sandbox.write("left.vert", vertex);
    sandbox.write("level.frag", fragment);
    sandbox.run("--steps 41 --png out.png --report out.html");

    let row = [[48, 2, 0], [48, 2, 0], [0, 0, 255], [0, 0, 255]];
    assert_eq!(pixels(sandbox.read("out.png")), (4, row.repeat(2)));
    let report = sandbox.text("out.html");
    for part in ["data:image/png;base64,", "fieldProbe", "<polyline", "&lt;script&gt;"] {
        assert!(report.contains(part), "{part}");
    }
    assert!(!report.contains("<script") && !report.contains("http"));
}

#[test]
fn devices_names_the_one_that_a_run_uses() {
    let sandbox = Sandbox::with("buffers.idle = { type = \"int\", count = 1 }", "");
    let json = sandbox.run("--steps 5");
    assert_eq!(json["steps"], 5);
    assert!(sandbox.line("devices").succeeded().stdout.contains(json["device"].as_str().unwrap()));
}
