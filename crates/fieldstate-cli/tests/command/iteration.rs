//! `repeat`, groups, `swap`, `clear` and `every`.

use crate::sandbox::{Sandbox, shader};

/// What a pass does to the state, by the value of its macro `KIND`.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// From `.previous` to the plain name.
    Advance,
    InPlace,
    /// Folds the state into the log, by its plain name or by `.previous`.
    Log,
    LogPrevious,
}

enum Entry {
    Pass { kind: Kind, serial: u32 },
    Loop { repeat: Option<u32>, every: u32, swaps: bool, entries: Vec<Entry> },
}

/// The state is one number, as the manual speaks of it: there are no halves here.
#[derive(Default)]
struct Model {
    state: u32,
    log: u32,
}

impl Entry {
    fn pass(kind: Kind) -> Self {
        Self::Pass { kind, serial: 0 }
    }

    fn random(random: &mut fastrand::Rng, depth: u32, may_swap: bool) -> Self {
        let (repeat, every) =
            (random.choice([None, Some(0), Some(1), Some(2), Some(3)]).unwrap(), random.u32(1..=3));
        let (swaps, entries) = match random.u32(0..if depth == 0 { 3 } else { 5 }) {
            0 | 1 if may_swap => (true, vec![Self::pass(Kind::Advance)]),
            0..=2 => (false, vec![Self::pass(random.choice([Kind::InPlace, Kind::Log]).unwrap())]),
            3 if may_swap => {
                let advance = Self::Loop {
                    repeat: None,
                    every: random.u32(1..=2),
                    swaps: false,
                    entries: vec![Self::pass(Kind::Advance)],
                };
                (true, vec![advance, Self::random(random, depth - 1, false)])
            }
            _ => (false, (0..2).map(|_| Self::random(random, depth - 1, may_swap)).collect()),
        };
        Self::Loop { repeat, every, swaps, entries }
    }

    /// The keys of its table.
    fn keys(&self) -> String {
        match self {
            Self::Pass { kind, .. } => {
                let halves = match kind {
                    Kind::Advance => "to = 'state', from = 'state.previous'",
                    Kind::InPlace => "to = 'state'",
                    Kind::Log => "from = 'state'",
                    Kind::LogPrevious => "from = 'state.previous'",
                };
                let counters = "log = 'log', iteration = 'iteration', serial = 'serial', step = 'step'";
                format!(
                    "shader = 'sim.comp', threads = 1, defines.KIND = {}, bind = {{ {halves}, {counters} }}",
                    *kind as u32
                )
            }
            Self::Loop { repeat, every, swaps, entries } => {
                let inside = match &entries[..] {
                    [only @ Self::Pass { .. }] => only.keys(),
                    _ => format!("passes = {}", list(entries)),
                };
                let repeat = repeat.map_or(String::new(), |count| format!("repeat = {count}, "));
                format!("{repeat}every = {every}, swap = [{}], {inside}", if *swaps { "'state'" } else { "" })
            }
        }
    }

    fn run(&mut self, model: &mut Model, step: u32, iteration: u32) {
        match self {
            Self::Pass { kind, serial } => {
                let mixed =
                    model.state.wrapping_mul(3).wrapping_add(1 + iteration + 10 * *serial + 100 * step);
                match kind {
                    Kind::Advance | Kind::InPlace => model.state = mixed,
                    Kind::Log | Kind::LogPrevious => model.log = model.log.wrapping_mul(7) ^ mixed,
                }
                *serial += 1;
            }
            Self::Loop { repeat, every, entries, .. } if step.is_multiple_of(*every) => {
                for own in 0..repeat.unwrap_or(1) {
                    entries.iter_mut().for_each(|it| it.run(model, step, repeat.map_or(iteration, |_| own)));
                }
            }
            Self::Loop { .. } => {}
        }
    }
}

fn list(entries: &[Entry]) -> String {
    format!("[\n{}]", entries.iter().map(|entry| format!("{{ {} }},\n", entry.keys())).collect::<String>())
}

const MIXER: &str = "#version 450
    layout(push_constant) uniform P { uint iteration, serial, step; } pc;
    layout(binding = 0) buffer Log { uint value; } log;
    #if KIND < 2
    layout(binding = 1) DECLARE(to);
    #endif
    #if KIND == 1
    #define from to
    #else
    layout(binding = 2) readonly DECLARE(from);
    #endif
    void main() {
        uint mixed = 3u * LOAD(from) + 1u + pc.iteration + 10u * pc.serial + 100u * pc.step;
    #if KIND < 2
        STORE(to, mixed);
    #else
        log.value = (7u * log.value) ^ mixed;
    #endif
    }";
/// The table of the state, and the macros by which the shader reaches it.
const STATES: [(&str, &str); 2] = [
    (
        "buffers.state = { type = 'uint', count = 1, ping-pong = true }",
        "#define DECLARE(it) buffer it##Block { uint value; } it\n#define LOAD(it) it.value\n#define STORE(it, x) it.value = x",
    ),
    (
        "images.state = { size = [1, 1], format = 'r32ui', ping-pong = true }",
        "#define DECLARE(it) layout(r32ui) uniform uimage2D it\n#define LOAD(it) imageLoad(it, ivec2(0)).x\n\
         #define STORE(it, x) imageStore(it, ivec2(0), uvec4(x))",
    ),
];

#[test]
fn random_loops_over_buffers_and_images_follow_the_manual_across_a_checkpoint() {
    const STEPS: u32 = 8;
    for seed in 0..16 {
        let (mut random, (table, macros)) = (fastrand::Rng::with_seed(seed), STATES[seed as usize % 2]);
        let mut entries = vec![Entry::pass(Kind::LogPrevious)];
        if seed % 4 < 2 {
            let first = vec![Entry::pass(Kind::Advance)];
            entries.push(Entry::Loop {
                repeat: None,
                every: random.u32(1..=3),
                swaps: false,
                entries: first,
            });
        }
        entries.extend((0..2).map(|_| Entry::random(&mut random, 2, seed % 8 > 1)));
        entries.push(Entry::Loop {
            repeat: Some(seed as u32 / 2 % 4),
            every: 1,
            swaps: true,
            entries: vec![Entry::pass(Kind::Advance)],
        });
        entries.truncate(entries.len() - usize::from(seed % 8 < 2));
        entries.push(Entry::pass(Kind::Log));
        let scene =
            format!("{table}\nbuffers.log = {{ type = 'uint', count = 1 }}\npasses = {}", list(&entries));
        let sandbox = Sandbox::with(&scene, &MIXER.replacen('\n', &format!("\n{macros}\n"), 1));

        let (mut model, first) = (Model::default(), random.u32(0..STEPS));
        (0..STEPS).for_each(|step| entries.iter_mut().for_each(|entry| entry.run(&mut model, step, 0)));
        sandbox.run(&format!("--steps {first} --checkpoint run.npz"));
        sandbox.run(&format!(
            "--steps {} --resume run.npz --save state=state.npy --save log=log.npy",
            STEPS - first
        ));
        let found = ["state.npy", "log.npy"].map(|name| sandbox.array(name).1[0]);
        assert_eq!(found, [model.state, model.log].map(f64::from), "seed {seed}:\n{scene}");
    }
}

/// Each run gives `cells` one more than `cells.previous`, and adds that to `sum`. `keys` are the pass's.
fn counting(keys: &str) -> Sandbox {
    let scene = format!(
        "buffers.cells = {{ type = 'float', count = 1, ping-pong = true }}\nbuffers.sum = {{ type = 'float', count = 1 }}
        knobs.rounds = 3\nparams.N = 4
        [[passes]]\nshader = 'sim.comp'\nthreads = 1\n{keys}\nbind = {{ to = 'cells', from = 'cells.previous', sum = 'sum' }}"
    );
    let declarations = "layout(push_constant) uniform P { Floats to, from, sum; } pc;";
    Sandbox::with(
        &scene,
        &shader(
            declarations,
            "if (i == 0u) { pc.to.a[0] = pc.from.a[0] + 1.0; pc.sum.a[0] += pc.from.a[0] + 1.0; }",
        ),
    )
}

#[test]
fn a_count_can_be_a_knob_or_an_expression_and_clear_comes_before_each_run() {
    let sandbox = counting("repeat = 'rounds'\nevery = 'N / 2'\nswap = ['cells']\nclear = ['sum']");
    assert_eq!(sandbox.cells("--steps 4 --save sum=sum.npy"), [6.0]);
    assert_eq!(sandbox.array("sum.npy").1, [6.0]);
    assert_eq!(sandbox.cells("--steps 3 --set rounds=0"), [0.0]);
    assert_eq!(sandbox.cells("--steps 3 --set rounds=N+1 --set N=2"), [9.0]);
    sandbox.line("run . --headless --set rounds=-1").failed_with(&["`rounds`", "from 0 to 4294967295"]);
}

#[test]
fn a_pass_that_reads_both_halves_gets_two_before_a_swap_and_the_result_after_it() {
    for (count, expected) in [(0, 10.0 * 24.0 + 2.0 + 2.0), (1, 10.0 * 25.0 + 24.0 + 2.0)] {
        let sandbox = counting(&format!("repeat = {count}\nswap = ['cells']"));
        sandbox.write(
            "both.comp",
            sandbox.text("sim.comp").replace(
                "pc.to.a[0] = pc.from.a[0] + 1.0;",
                "pc.to.a[0] = 10.0 * pc.to.a[0] + pc.from.a[0] + 2.0;",
            ),
        );
        let both = "[[passes]]\nshader = 'both.comp'\nthreads = 1\nbind = { to = 'cells', from = 'cells.previous', sum = 'sum' }\n";
        sandbox.edit("scene.toml", "[[passes]]", &format!("{both}[[passes]]"));
        sandbox.edit("scene.toml", "count = 1, ping-pong = true", "init = [2], ping-pong = true");
        sandbox.write("scene.toml", format!("{}\n{both}", sandbox.text("scene.toml")));
        assert_eq!(sandbox.cells("--steps 1"), [expected]);
    }
}

#[test]
fn a_setup_pass_can_iterate_and_leaves_its_result_in_both_halves() {
    for count in [0, 1, 2, 5] {
        let sandbox = counting(&format!("once = true\nrepeat = {count}\nswap = ['cells']"));
        assert_eq!(sandbox.cells("--steps 0"), [f64::from(count)]);
        assert_eq!(sandbox.cells("--steps 1"), [f64::from(count)]);
    }
}

#[test]
fn a_loop_is_part_of_a_checkpoints_identity() {
    let sandbox = counting("repeat = 2\nswap = ['cells']");
    sandbox.run("--steps 1 --checkpoint run.npz");
    sandbox.edit("scene.toml", "repeat = 2", "repeat = 3");
    sandbox.line("run . --headless --steps 1 --resume run.npz").failed_with(&["repeat 2", "repeat 3"]);
    assert_eq!(sandbox.cells("--steps 1 --resume run.npz --allow-changes"), [5.0]);
}

#[test]
fn a_ping_pong_that_nothing_writes_keeps_its_newest_state() {
    let sandbox = counting("");
    sandbox.run("--steps 10 --checkpoint run.npz");
    sandbox.edit("sim.comp", "pc.to.a[0] = pc.from.a[0] + 1.0;", "");
    for steps in [1, 2] {
        assert_eq!(sandbox.cells(&format!("--steps {steps} --resume run.npz --allow-changes")), [10.0]);
    }
}

#[test]
fn a_ping_pong_that_is_written_as_previous_still_turns() {
    let sandbox = counting("");
    sandbox.edit("sim.comp", "pc.to.a[0] = pc.from.a[0] + 1.0;", "pc.from.a[0] = pc.to.a[0] + 1.0;");
    assert_eq!(sandbox.cells("--steps 5"), [4.0]);
}

#[test]
fn a_pass_that_would_overwrite_a_loops_result_gets_a_warning() {
    let pass =
        "shader = 'sim.comp'\nthreads = 1\nbind = { to = 'cells', from = 'cells.previous', sum = 'sum' }";
    let (plain, swapping) = ("", "repeat = 3\nswap = ['cells']");
    for (first, second, result) in
        [(swapping, plain, None), (plain, swapping, Some(8.0)), (swapping, swapping, Some(12.0))]
    {
        let sandbox = counting(first);
        sandbox.write("scene.toml", format!("{}\n[[passes]]\n{pass}\n{second}", sandbox.text("scene.toml")));
        let warnings = sandbox.line("check .").succeeded().stderr;
        assert_eq!(warnings.contains("may overwrite that pass's result"), result.is_none(), "{warnings}");
        result.into_iter().for_each(|result| assert_eq!(sandbox.cells("--steps 2"), [result]));
    }
}

#[test]
fn a_wrong_loop_is_an_error_at_its_line() {
    for (keys, cause) in [
        ("repeat = -1", "from 0 to 4294967295"),
        ("repeat = 'N / 3'", "which is 1.33"),
        ("repeat = '2 * rounds'", "is a knob"),
        ("every = 0", "from 1 to"),
        ("every = 2\nonce = true", "takes no `every`"),
        ("swap = ['sum']", "ping-pong = true"),
        ("swap = ['cells.previous']", "without `.previous`"),
        ("swap = ['cells', 'cells']", "a second time"),
        ("clear = ['cels']", "did you mean `cells`"),
    ] {
        counting(keys).line("check .").failed_with(&["scene.toml:8:", cause]);
    }
    for (group, cause) in [
        ("passes = []", "at least one pass"),
        ("shader = 'sim.comp', passes = []", "in place of a `shader`"),
        ("threads = 1, passes = []", "unknown key `threads`"),
        ("passes = [{ shader = 'sim.comp', threads = 1, once = true }]", "belongs to the group"),
    ] {
        Sandbox::with(&format!("passes = [{{ {group} }}]"), "")
            .line("check .")
            .failed_with(&["scene.toml:1:", cause]);
    }
}

#[test]
fn iterations_that_would_all_be_the_same_get_a_warning() {
    let warnings = |sandbox: &Sandbox| sandbox.line("check .").succeeded().stderr;
    assert!(warnings(&counting("repeat = 2")).contains("add `swap = [\"cells\"]`"));
    assert_eq!(warnings(&counting("repeat = 2\nswap = ['cells']")), "");
    let unwritten = counting("swap = ['cells']");
    unwritten.edit("sim.comp", "pc.to.a[0] = pc.from.a[0] + 1.0;", "");
    assert!(warnings(&unwritten).contains("no pass here writes it"));

    let declarations =
        "layout(push_constant) uniform P { Floats cells; uvec2 index; } pc;\n{% property \"fieldRandom\" %}";
    let random = shader(
        declarations,
        "if (i == 0u) pc.cells.a[0] += fieldRandomUniform(0u, pc.index.x, pc.index.y).x;",
    );
    for (outer, inner, index, warns) in [
        (1, 4, "'step', 0", true),
        (4, 1, "'step', 'iteration'", true),
        (1, 1, "'step', 0", false),
        (1, 4, "'step', 'iteration'", false),
        (4, 4, "'step', 'serial'", false),
    ] {
        let pass = format!(
            "shader = 'sim.comp', threads = 1, repeat = {inner}, bind = {{ cells = 'cells', index = [{index}] }}"
        );
        let scene = format!(
            "buffers.cells = {{ type = 'float', count = 1 }}\npasses = [{{ repeat = {outer}, passes = [{{ {pass} }}] }}]"
        );
        let said = warnings(&Sandbox::with(&scene, &random));
        assert_eq!(
            said.contains("scene.toml:2: warning") && said.contains("\"serial\""),
            warns,
            "{scene}\n{said}"
        );
    }
}

#[test]
#[cfg(unix)]
fn ctrl_c_is_answered_within_a_long_step_and_the_checkpoint_holds_whole_steps() {
    let sandbox = counting("repeat = 20001\nswap = ['cells']");
    let line = "run . --headless --checkpoint run.npz --save cells=cells.npy --series rows.csv";
    let mut running = crate::running::Running::start(&sandbox, line);
    field_testkit::wait_until("a step is done", || {
        std::fs::read_to_string(sandbox.path("rows.csv")).is_ok_and(|rows| rows.lines().count() > 1)
    });
    running.interrupt().said_once("Interrupted");
    let steps = field_checkpoint::Checkpoint::load(sandbox.path("run.npz")).unwrap().step();
    assert_eq!(sandbox.array("cells.npy").1, [20001.0 * steps as f64]);
}
