//! Reloading shaders, includes and slot files.

use tempfile::TempDir;

use super::*;

fn folder(files: &[(&str, &str)]) -> TempDir {
    let dir = tempfile::Builder::new().prefix("live édit ").tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(dir.path().join(name), text).unwrap());
    dir
}

fn giving(expression: &str) -> String {
    SHADER.replace("+ other(at).x", &format!("+ {expression}"))
}

fn distinct(mut history: Vec<f32>) -> Vec<f32> {
    history.dedup();
    history
}

/// Saves the shader, and has it reloaded without the help of the watcher.
fn reload(rig: &mut Rig, dir: &TempDir, text: &str) -> f32 {
    fs::write(dir.path().join("sim.comp"), text).unwrap();
    let editor = rig.kernel.editor().unwrap();
    editor.reload();
    let _ = editor.wait();
    rig.value()
}

#[test]
fn a_shader_that_is_emptied_broken_and_renamed_over_loses_no_step() {
    let dir = folder(&[("sim.comp", &giving("1.0"))]);
    let path = dir.path().join("sim.comp");
    let mut rig = Rig::with(Kernel::glsl_file(&path).slot("force", "100").watch());
    fs::write(&path, "").unwrap();
    rig.step_until(|rig| rig.shader_report().contains("empty"));
    fs::write(&path, giving("* 2.0")).unwrap();
    rig.step_until(|rig| rig.shader_report().starts_with(&format!("{}:10: error", path.display())));
    // The slots of the shader that still runs can be edited meanwhile.
    assert_eq!(rig.bind("100 2 *"), 201.0);
    assert!(rig.shader_report().contains(":10: error"));
    rename_over(&path, &giving("2.0"));
    rig.step_until(|rig| rig.value() == 202.0);
    assert_eq!(rig.shader_report(), "");
    assert_eq!(rig.history().len() as u64, rig.gpu.steps());
    assert_eq!(distinct(rig.history()), [101.0, 201.0, 202.0]);
}

#[test]
fn a_slot_file_survives_every_way_of_saving() {
    let dir = folder(&[("force.stack", "1")]);
    let path = dir.path().join("force.stack");
    let mut rig = Rig::new(SlotSource::file(&path));
    let says = |words: &'static str| move |rig: &mut Rig| rig.force().report().to_string().contains(words);
    fs::write(&path, "").unwrap();
    rig.step_until(says("empty"));
    fs::write(&path, "\noops").unwrap();
    rig.step_until(says("force.stack:2:1: error"));
    rename_over(&path, "\u{feff}1 1 +\r\n");
    rig.step_until(|rig| rig.value() == 2.0);
    fs::rename(&path, path.with_extension("bak")).unwrap();
    rig.step_until(says("cannot read"));
    fs::write(&path, "1 2 +").unwrap();
    rig.step_until(|rig| rig.value() == 3.0);
    // The same length and the same time stamp, as a coarse file system would have it.
    let stamp = path.metadata().unwrap().modified().unwrap();
    fs::write(&path, "1 3 +").unwrap();
    fs::File::options().write(true).open(&path).unwrap().set_modified(stamp).unwrap();
    rig.step_until(|rig| rig.value() == 4.0);
    // Typing does not stop the slot from following its file.
    assert_eq!(rig.bind("5"), 5.0);
    fs::write(&path, "6").unwrap();
    rig.step_until(|rig| rig.value() == 6.0);
    assert_eq!(distinct(rig.history()), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
}

#[test]
fn the_includes_of_shaders_and_of_slots_are_watched() {
    let shader = giving("A").replace("void main", "#include \"a.glsl\"\nvoid main");
    let force = "#include \"b.glsl\"\nvec4 force(vec4 p) { return vec4(B); }";
    let dir = folder(&[("sim.comp", &shader), ("a.glsl", "#define A 1.0"), ("force.glsl", force)]);
    let path = |name| dir.path().join(name);
    let mut rig = Rig::with(Kernel::glsl_file(path("sim.comp")).watch());
    rig.force().set(SlotSource::file(path("force.glsl")));
    assert!(rig.force().wait().unwrap_err().to_string().contains("b.glsl"));
    for (name, text, expected) in [
        ("b.glsl", "#define B 10.0", 11.0),
        ("a.glsl", "#define A 2.0", 12.0),
        ("b.glsl", "#define B 20.0", 22.0),
    ] {
        rename_over(&path(name), text);
        rig.step_until(|rig| rig.value() == expected);
    }
}

#[test]
fn bindings_follow_their_names_or_the_reload_is_refused() {
    let shader = giving("pc.gain + float(pc.shift)");
    let dir = folder(&[("sim.comp", &shader)]);
    let mut rig = Rig::with(Kernel::glsl_file(dir.path().join("sim.comp")).slot("force", "?pc.gain 200 *"));
    assert_eq!(rig.value(), 107.5);
    let members = "Log log; Count count; float gain; uint shift;";
    let reordered = shader.replace(members, "uint shift; Count count; float gain; Log log;");
    assert_eq!(reload(&mut rig, &dir, &reordered.replace("+ pc.gain", "- pc.gain")), 106.5);
    assert_eq!(rig.shader_report(), "");
    for (from, to, named) in
        [("float gain;", "int gain;", "gain"), ("uint shift;", "uint shift, extra;", "extra")]
    {
        assert_eq!(reload(&mut rig, &dir, &shader.replace(from, to)), 106.5);
        assert!(rig.shader_report().contains(named), "{}", rig.shader_report());
    }
    // Later edits build on the shader that runs, not on the refused one.
    assert_eq!(rig.bind("?pc.gain 1000 +"), 1007.0);
}

#[test]
fn a_reload_waits_for_a_slot_that_reads_what_it_removes() {
    let dir = folder(&[("sim.comp", SHADER)]);
    let mut rig = Rig::with(Kernel::glsl_file(dir.path().join("sim.comp")).slot("force", "?pc.gain"));
    assert_eq!(reload(&mut rig, &dir, &giving("10.0").replace("float gain;", "")), 0.5);
    assert!(rig.shader_report().contains("`?pc.gain` is not in the push block"), "{}", rig.shader_report());
    assert_eq!(rig.bind("?pc.shift"), 17.0);
    assert_eq!(rig.shader_report(), "");
}

#[test]
fn a_reload_that_waits_outlasts_an_edit_that_the_device_refuses() {
    let dir = folder(&[("sim.comp", SHADER)]);
    let mut rig = Rig::with(Kernel::glsl_file(dir.path().join("sim.comp")).slot("force", "?pc.gain"));
    assert_eq!(reload(&mut rig, &dir, &giving("10.0").replace("float gain;", "")), 0.5);
    rig.force()
        .set(SlotSource::glsl("shared vec4 huge[1 << 20];\nvec4 force(vec4 at) { return huge[int(at.x)]; }"));
    rig.force().wait().unwrap_err();
    assert_eq!(rig.bind("?pc.shift"), 17.0);
}

#[test]
fn after_a_reload_a_slot_has_the_reloads_time() {
    let dir = folder(&[("sim.comp", SHADER)]);
    let mut rig = Rig::with(Kernel::glsl_file(dir.path().join("sim.comp")).slot("force", "1"));
    assert_eq!(reload(&mut rig, &dir, &giving("1.0")), 2.0);
    assert_eq!(rig.force().report().timing(), rig.kernel.editor().unwrap().report().timing());
}

#[test]
fn slots_come_and_go_with_reloads_and_keep_their_text() {
    let without = SHADER.replace("{{ stack.auto.force }}", "#define force(at) vec4(0)");
    let dir = folder(&[("sim.comp", SHADER)]);
    let builder = Kernel::glsl_file(dir.path().join("sim.comp")).slot("force", "1").slot("other", "20");
    let mut rig = Rig::with(builder);
    let force = rig.force();
    assert_eq!(reload(&mut rig, &dir, &without), 20.0);
    assert!(rig.kernel.slot("force").is_err());
    force.set("2");
    assert!(force.wait().unwrap_err().to_string().contains("no slot `force`"));
    assert_eq!(reload(&mut rig, &dir, SHADER), 22.0);
    assert!(force.report().is_clean());
}

#[test]
fn any_mix_of_edits_and_reloads_ends_on_the_newest_texts() {
    let dir = folder(&[("sim.comp", SHADER)]);
    let path = dir.path().join("sim.comp");
    let mut rig = Rig::with(Kernel::glsl_file(&path));
    let editor = rig.kernel.editor().unwrap().clone();
    let slots = editor.slots();
    let mut random = fastrand::Rng::with_seed(5);
    let sound = |n: u32| SHADER.replace("+ other", &format!("+ {n}.0 + other"));
    let program = |n: u32, form| match form {
        0 => SlotSource::glsl(format!("return vec4({n});")),
        1 => format!("input x {n} *").into(),
        _ => n.to_string().into(),
    };
    for _ in 0..25 {
        let mut expected = [0; 3];
        // Each round is a burst of anything, with one last sound text for each part somewhere in it.
        let mut open = vec![0, 1, 2];
        while !open.is_empty() {
            let at = random.usize(..open.len());
            let (part, n, choice) = (open[at], random.u32(..1000), random.u8(..5));
            if part == 2 {
                let text = match choice {
                    0 => "#version 450\nbroken".to_owned(),
                    1 => sound(n).replace("float gain;", "int gain;"),
                    _ => sound(n),
                };
                rename_over(&path, &text);
                editor.reload();
            } else if choice < 2 {
                slots[part].set(if choice == 0 { "oops".into() } else { SlotSource::glsl("oops") });
            } else {
                slots[part].set(program(n, random.u8(..4)));
            }
            if choice >= 3 {
                expected[open.swap_remove(at)] = n;
            }
            match random.u8(..4) {
                0 => drop(editor.wait()),
                1 => std::thread::sleep(Duration::from_micros(random.u64(..8000))),
                _ => rig.step(),
            }
        }
        editor.wait().unwrap();
        assert_eq!(rig.value(), expected.iter().sum::<u32>() as f32);
        assert!(slots.iter().all(|slot| slot.report().is_clean()));
    }
}

#[test]
fn a_probe_can_be_typed_into_a_slot_and_survives_a_reload() {
    let shader = |threads: u32| {
        format!(
            "#version 450\n{{{{ stack.auto.force }}}}\nlayout(local_size_x = {threads}) in;\n\
             void main() {{ force(vec4(gl_GlobalInvocationID.x)); }}"
        )
    };
    let dir = folder(&[("sim.comp", &shader(10))]);
    let mut gpu = TestGpu::new();
    let probe = field_probe::Probe::builder().build(&gpu).unwrap();
    let mut kernel = Kernel::glsl_file(dir.path().join("sim.comp")).with(&probe).build(&gpu).unwrap();
    let editor = kernel.editor().unwrap().clone();
    let probing = "{% property \"fieldProbe\" %}\nvec4 force(vec4 p) { fieldProbe(p.x); return p; }";
    editor.slot("force").unwrap().set(SlotSource::glsl(probing));
    for (step, threads) in [(0, 10), (1, 25)] {
        editor.wait().unwrap();
        // SAFETY: the shader touches only the probe.
        unsafe { gpu.run(&mut kernel, Threads(100), 1) }.unwrap();
        let snapshot = probe.read(&mut gpu).unwrap();
        assert_eq!(
            (snapshot.step(), snapshot.finite_count(), snapshot.exact_max()),
            (step, 100, &[99.0][..])
        );
        assert_eq!(kernel.workgroup_size()[0], threads);
        rename_over(&dir.path().join("sim.comp"), &shader(25));
        if step == 0 {
            editor.reload();
        }
    }
}
