//! What a scene keeps when its file is saved, and the saving of its knobs.

use std::fs;

use field_scene::{Reload, Scene, Simulation};
use field_testkit::{TestGpu, wait_until};
use tempfile::TempDir;

use crate::{SCENE, SHADER, folder, start};

struct Live {
    sim: Simulation,
    gpu: TestGpu,
    folder: TempDir,
}

impl Live {
    fn new(folder: TempDir) -> Self {
        let mut gpu = TestGpu::new();
        Self { sim: start(Scene::load(&folder).unwrap(), &mut gpu), gpu, folder }
    }

    fn edit(&mut self, from: &str, to: &str) -> Reload {
        let path = self.folder.path().join("scene.toml");
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.contains(from), "no {from}");
        fs::write(path, text.replace(from, to)).unwrap();
        let mut reload = None;
        wait_until("it reloads", || {
            reload = self.sim.follow_file(&mut self.gpu, |_| Ok(())).unwrap();
            reload.is_some()
        });
        reload.unwrap()
    }

    /// Returns what was lost.
    fn change(&mut self, from: &str, to: &str) -> Vec<String> {
        let reload = self.edit(from, to);
        assert!(reload.errors.is_none(), "{reload}");
        reload.lost
    }

    fn after(&mut self, steps: u64, name: &str) -> Vec<f32> {
        self.sim.step(&mut self.gpu, steps).unwrap();
        self.sim.read(&mut self.gpu, name).unwrap()
    }
}

#[test]
fn state_knobs_slots_totals_and_time_go_on() {
    let mut live = Live::new(folder(&SCENE.replace("stats = {}", "stats.accumulate = true\ndt = 1"), SHADER));
    live.sim.knob("gain").unwrap().set(10.0).unwrap();
    live.sim.set_slot("force", "100 *").unwrap();
    assert_eq!(live.after(1, "points")[0], 111.0);

    assert!(live.change("dt = 1", "dt = 0.25\nbuffers.new = { type = 'float', init = [8] }").is_empty());
    assert_eq!((live.after(2, "points")[0], live.after(0, "new")[0], live.sim.time(3)), (331.0, 8.0, 1.5));
    // The file's new word on a knob or a slot wins.
    live.change("gain = 2", "gain = 3");
    assert_eq!(live.after(1, "points")[0], 434.0);
    live.change("0 *", "5 *");
    // Another policy needs other storage.
    live.change("ping-pong = true", "ping-pong = true, policy = 'write-once'");
    assert_eq!(live.after(1, "points"), [442.0, 443.0, 444.0, 445.0, 446.0, 447.0]);
    assert_eq!(live.sim.snapshots(&mut live.gpu).unwrap().stats[0].finite_count(), 10);

    assert_eq!(live.change("capacity = 4", "capacity = 5"), ["herd"]);
    assert_eq!(live.edit("'float'", "'flaot'").errors.unwrap()[0].line(), Some(7));
    assert_eq!((live.after(1, "points")[0], live.gpu.steps()), (450.0, 6));
    assert!(live.gpu.claim_steps().is_none());
}

#[test]
fn what_is_new_is_set_up_and_what_is_old_is_left_alone() {
    let scene = "params.N = 1
        buffers.old = { type = 'float', count = 1, ping-pong = true }
        buffers.sized = { type = 'float', count = 'N' }
        images.dot = { size = [1, 1], format = 'r32f' }
        pools.herd.capacity = 9
        [[passes]]\nshader = 'sim.comp'\nthreads = 1\nonce = true
        bind = { to = 'old', from = 'old.previous', sized = 'sized', dot = 'dot', add = 100 }
        [[passes]]\nshader = 'sim.comp'\nthreads = 1
        bind = { to = 'old', from = 'old.previous', sized = 'sized', dot = 'dot', add = 1 }";
    let shader = r#"#version 450
        layout(binding = 0) buffer To { float value; } to;
        layout(binding = 1) buffer From { float value; } from;
        layout(binding = 2) buffer Sized { float a[]; } sized;
        layout(binding = 3, r32f) uniform image2D dot;
        layout(push_constant) uniform Push { float add; };
        {% property "herd" %}
        void main() {
            to.value = from.value + add;
            sized.a[sized.a.length() - 1] += add;
            imageStore(dot, ivec2(0), imageLoad(dot, ivec2(0)) + add);
            uvec2 id;
            herdSpawn(id);
        }"#;
    let mut live = Live::new(folder(scene, shader));
    assert_eq!(live.after(3, "sized"), [103.0]);
    assert_eq!(live.change("N = 1", "N = 2"), ["sized"]);
    assert_eq!(
        [live.after(1, "sized"), live.after(0, "old"), live.after(0, "dot")],
        [vec![0.0, 101.0], vec![104.0], vec![104.0]]
    );
    assert_eq!((live.sim.pool_snapshots(&mut live.gpu).unwrap()[0].counters.alive, live.gpu.steps()), (5, 4));
}

#[test]
fn a_stored_address_follows_its_buffer() {
    let scene = "buffers.cells = { type = 'float', count = 1 }\nbuffers.table.init = ['cells']
        passes = [{ shader = 'sim.comp', threads = 1, bind.table = 'table' }]";
    let shader = "#version 450\n#extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Cell { float value; };
        layout(binding = 0) buffer Table { Cell a[]; } table;
        void main() { table.a[0].value += 1.0; }";
    let mut live = Live::new(folder(scene, shader));
    assert_eq!(live.after(2, "cells"), [2.0]);
    live.change("count = 1", "count = 2");
    assert_eq!(live.after(3, "cells"), [3.0, 0.0]);
    let refusal = live.edit("cells", "other").to_string();
    assert!(refusal.contains("at byte 0, `table` holds an address within `cells`"), "{refusal}");
    assert_eq!(live.after(1, "cells"), [4.0, 0.0]);
    assert!(live.sim.faults(&mut live.gpu).unwrap().is_empty());
}

#[test]
fn an_address_stored_as_numbers_stays_good_or_the_reload_is_refused() {
    let scene = "params.N = 1
        buffers.heat = { type = 'float', count = 1 }
        buffers.table = { type = 'uvec2', count = 2 }
        buffers.sized = { type = 'float', count = 'N' }
        buffers.turned = { type = 'float', count = 1, ping-pong = true }
        [[passes]]\nshader = 'sim.comp'\nthreads = 1\nonce = true\nrepeat = 3\nswap = ['turned']
        bind = { heat = 'heat', table = 'table', sized = 'sized', to = 'turned', from = 'turned.previous', sets_up = true }
        [[passes]]\nshader = 'sim.comp'\nthreads = 1
        bind = { heat = 'heat', table = 'table', sized = 'sized', to = 'turned', from = 'turned.previous', sets_up = false }";
    let shader = "#version 450
        #extension GL_EXT_buffer_reference : require
        #extension GL_EXT_buffer_reference_uvec2 : require
        layout(buffer_reference) buffer Cell { float value; };
        layout(binding = 0) buffer Table { uvec2 a[]; } table;
        layout(push_constant) uniform Push { Cell heat, sized, to, from; bool sets_up; } pc;
        void main() {
            pc.to.value = pc.from.value + 1.0;
            if (pc.sets_up) {
                table.a[1] = uvec2(pc.heat);
                pc.heat.value = 100.0;
                pc.sized.value = 7.0;
            } else {
                Cell(table.a[1]).value += 1.0;
            }
        }";
    let mut live = Live::new(folder(scene, shader));
    assert_eq!(live.after(2, "heat"), [102.0]);
    let turned = live.after(0, "turned")[0];
    assert!(live.change("N = 1", "N = 1\nbuffers.new = { type = 'float', count = 1 }").is_empty());
    assert_eq!([live.after(1, "heat"), live.after(0, "turned")], [[103.0], [turned + 1.0]]);
    assert_eq!(live.change("N = 1", "N = 2"), ["sized"]);
    assert_eq!([live.after(1, "heat"), live.after(0, "sized")], [vec![104.0], vec![7.0, 0.0]]);

    // The table is first left where it is, and then copied.
    for (from, to) in [
        ("heat = { type = 'float', count = 1", "heat = { type = 'float', count = 3"),
        ("count = 2", "count = 2, policy = 'write-once'"),
    ] {
        let refusal = live.edit(from, to).to_string();
        assert!(refusal.contains("at byte 8, `table` holds an address within `heat`"), "{refusal}");
    }
    assert_eq!([live.after(1, "heat"), live.after(0, "turned")], [[105.0], [turned + 3.0]]);
    assert!(live.sim.faults(&mut live.gpu).unwrap().is_empty());
}

#[test]
fn an_edit_that_makes_a_swapped_pass_write_makes_it_swap() {
    let scene = SCENE.replace("threads = 2", "threads = 2\nrepeat = 3\nswap = ['points']");
    let mut live = Live::new(folder(&scene, &SHADER.replace("to.a[i] = ", "vec3 unused = ")));
    assert_eq!(live.after(1, "points")[0], 1.0);
    fs::write(live.folder.path().join("sim.comp"), SHADER.replace("from.a[i]", "from.a[1u - i]")).unwrap();
    wait_until("it writes", || live.after(1, "points")[0] != 1.0);
    live.sim.write(&mut live.gpu, "points", &[0.0_f32, 0.0, 0.0, 10.0, 10.0, 10.0]).unwrap();
    assert_eq!(live.after(1, "points"), [16.0, 16.0, 16.0, 6.0, 6.0, 6.0]);
}

#[test]
fn saving_knobs_changes_their_values_and_no_other_byte() {
    let text = |[gain, green, on, rounds]: [&str; 4]| {
        let lines = format!(
            "\u{feff}buffers.x = {{ type = 'float', count = 1 }} # gain = 1\n\n[knobs]\ngain   =   {gain}   # Größe\nsame = 1_0.0\n\
             tint = [\n  1, # red\n  {green},\n  '1/4',\n]\non.value = {on}\n[knobs.rounds]\nvalue={rounds}\ninteger = true"
        );
        lines.replace('\n', "\r\n")
    };
    let utf_16 = |text: String| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for encode in [String::into_bytes, utf_16] as [fn(String) -> Vec<u8>; 2] {
        let folder = folder("", "");
        let path = folder.path().join("scene.toml");
        fs::write(&path, encode(text(["1", "0.5", "false", "3"]))).unwrap();
        let live = Live::new(folder);
        assert!(live.sim.save_knobs().unwrap().is_none());
        for (name, lanes) in
            [("gain", &[1e-7][..]), ("tint", &[1.0, 0.125, 0.25]), ("on", &[1.0]), ("rounds", &[12.0])]
        {
            live.sim.knob(name).unwrap().set_lanes(lanes).unwrap();
        }
        assert_eq!(live.sim.save_knobs().unwrap(), Some(&*path));
        assert_eq!(fs::read(&path).unwrap(), encode(text(["1e-7", "0.125", "true", "12"])));

        live.sim.knob("gain").unwrap().set(2.0).unwrap();
        fs::write(&path, "knobs.other = 1").unwrap();
        assert!(live.sim.save_knobs().unwrap_err().to_string().contains("no longer has a knob `gain`"));
        assert_eq!(
            (fs::read(&path).unwrap(), live.sim.unsaved_knobs().count()),
            (b"knobs.other = 1".into(), 1)
        );
    }
}

#[test]
fn a_grid_that_the_setup_built_keeps_its_points_or_is_built_again() {
    let scene = "neighbours.near = { radius = 0.1, min = [0, 0], max = [1, 1] }
        buffers.spots = { type = 'vec2', init = [[0.5, 0.5], [0.7, 0.5], [0.9, 0.5]] }
        buffers.found = { type = 'float', count = 1 }
        passes = [{ neighbours = 'near', positions = 'spots', once = true },
                  { shader = 'sim.comp', threads = 1, bind = { found = 'found' } }]";
    let shader = "#version 450\n{% property \"near\" %}
        layout(binding = 0) buffer Found { float found; };
        void main() { found = 0.0; FieldNeighbour n = nearFrom(vec2(0.5)); while (nearNext(n)) found++; }";
    let mut live = Live::new(folder(scene, shader));
    assert_eq!(live.after(1, "found"), [1.0]);
    live.sim.write(&mut live.gpu, "spots", &[0.0_f32; 6]).unwrap();

    assert!(live.change("radius = 0.1", "radius = 0.3").is_empty());
    assert_eq!(live.after(1, "found"), [2.0]);
    assert_eq!(live.sim.latest_pool_and_grid_cards()[0].title(), "near");
    assert_eq!(live.change("[0.9, 0.5]]", "[0.6, 0.5], [0.5, 0.6]]"), ["spots", "near"]);
    assert_eq!(live.after(1, "found"), [4.0]);
}
