//! A save of a file that several kernels use reaches them all at one step, or none.

use tempfile::TempDir;

use super::*;

/// Two kernels that each add their amount to a cell of their own, so the cells differ once the kernels have.
struct Pair {
    kernels: [Kernel; 2],
    cells: Buffer<i32>,
    folder: TempDir,
    gpu: TestGpu,
}

fn shader(cell: usize, more: &str) -> String {
    format!(
        "#version 450
        layout(binding = 0) buffer Cells {{ int a[]; }} cells;
        #include \"rate.glsl\"
        {{{{ stack.auto.extra }}}}
        {more}
        void main() {{ cells.a[{cell}] += cells.a[{cell} + 2] = RATE + int(extra(vec4(1)).x); }}"
    )
}

impl Pair {
    /// `second` goes into the second shader alone.
    fn new(second: &str) -> Self {
        let (gpu, folder) = (TestGpu::new(), tempfile::tempdir().unwrap());
        let files = [
            ("rate.glsl", "const int RATE = 1;"),
            ("extra.stack", "0 *"),
            ("0.comp", &shader(0, "")),
            ("1.comp", &shader(1, second)),
        ];
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        let cells = gpu.buffer("cells").zero_init(4).unwrap();
        // The second spells every path in another way.
        fs::create_dir(folder.path().join("aside")).unwrap();
        let kernels = ["0.comp", "aside/../1.comp"].map(|name| {
            let builder = Kernel::glsl_file(folder.path().join(name)).watch();
            let mut kernel = builder
                .slot("extra", SlotSource::file(folder.path().join(name).with_file_name("extra.stack")))
                .build(&gpu)
                .unwrap();
            kernel.bind("cells", &cells).unwrap();
            kernel
        });
        Self { kernels, cells, folder, gpu }
    }

    fn save(&self, name: &str, text: &str) {
        rename_over(&self.folder.path().join(name), text);
    }

    /// Returns what each added. The pause leaves time for a change to become ready between the two dispatches.
    fn step(&mut self) -> [i32; 2] {
        let mut frame = self.gpu.frame().unwrap();
        for kernel in &mut self.kernels {
            // SAFETY: one thread touches two of the four cells.
            unsafe { frame.dispatch(kernel, Threads(1)) }.unwrap();
            std::thread::sleep(Duration::from_millis(3));
        }
        frame.submit().unwrap();
        self.cells.read(&mut self.gpu, 2..).unwrap().try_into().unwrap()
    }

    /// Fails at any step in which the two differ.
    #[track_caller]
    fn step_until(&mut self, mut done: impl FnMut(&Self, i32) -> bool) -> i32 {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            let [first, second] = self.step();
            assert!(
                first == second && Instant::now() < deadline,
                "{first} and {second}\n{:?}",
                self.reports()
            );
            if done(self, first) {
                return first;
            }
        }
    }

    fn reports(&self) -> [String; 2] {
        let all = |kernel: &Kernel| {
            format!("{}{}", kernel.editor().unwrap().report(), kernel.slot("extra").unwrap().report())
        };
        self.kernels.each_ref().map(all)
    }

    /// Steps until both have refused, and returns what they still add.
    #[track_caller]
    fn await_refusals(&mut self, phrases: [&str; 2]) -> i32 {
        self.step_until(|pair, _| {
            pair.reports().iter().zip(phrases).all(|(report, phrase)| report.contains(phrase))
        });
        self.step_until(|_, _| true)
    }
}

#[test]
fn an_include_and_a_slot_file_change_both_at_one_step() {
    let mut pair = Pair::new("");
    for rate in 2..5 {
        pair.save("rate.glsl", &format!("const int RATE = {rate};"));
        pair.step_until(|_, added| added == rate);
    }
    for (program, added) in [("10 *", 14), ("20 *", 24), ("30 * abs", 34)] {
        pair.save("extra.stack", program);
        pair.step_until(|_, now| now == added);
    }
    pair.save("rate.glsl", "const int RATE = 5;");
    pair.kernels[1].editor().unwrap().reload();
    pair.step_until(|_, added| added == 35);
}

#[test]
fn a_save_that_one_cannot_compile_reaches_neither_until_that_is_mended() {
    let mut pair = Pair::new("const int TAKEN = 0;");
    pair.save("rate.glsl", "const int RATE = 2, TAKEN = 0;");
    assert_eq!(pair.await_refusals(["1.comp uses it too", "redefinition"]), 1);
    // Their slots can still be edited.
    pair.save("extra.stack", "10 * abs");
    pair.step_until(|_, added| added == 11);
    pair.save("1.comp", &shader(1, ""));
    pair.step_until(|pair, added| added == 12 && pair.reports() == ["", ""]);
}

#[test]
fn a_save_that_the_bindings_of_one_do_not_fit_reaches_neither() {
    let mut pair = Pair::new("#ifdef MORE\nlayout(push_constant) uniform Push { int unbound; };\n#endif");
    pair.save("rate.glsl", "#define MORE\nconst int RATE = 2;");
    assert_eq!(pair.await_refusals(["1.comp cannot take it", "`int unbound` is not bound"]), 1);
    pair.save("rate.glsl", "const int RATE = 3;");
    pair.step_until(|_, added| added == 3);
}

#[test]
fn a_slot_file_that_fits_only_one_reaches_neither() {
    let mut pair = Pair::new("layout(push_constant) uniform Push { float gain; } pc;");
    pair.kernels[1].bind("gain", 10.0_f32).unwrap();
    pair.save("extra.stack", "?pc.gain *");
    assert_eq!(pair.await_refusals(["no push constants", "0.comp uses it too"]), 1);
    // A reload tries each slot's newest text again, and still not for one alone.
    pair.save("rate.glsl", "const int RATE = 2;");
    pair.step_until(|_, added| added == 2);
}

#[test]
fn a_shader_that_is_broken_holds_up_no_save_that_it_has_no_part_in() {
    let mut pair = Pair::new("");
    pair.save("1.comp", &shader(1, "oops"));
    pair.step_until(|pair, _| pair.reports()[1].contains("error"));
    pair.save("0.comp", &shader(0, "#define RATE 7"));
    let deadline = Instant::now() + Duration::from_secs(60);
    while pair.step() != [7, 1] {
        assert!(Instant::now() < deadline, "{:?}", pair.reports());
    }
}

#[test]
fn a_save_that_was_held_back_is_taken_once_the_other_no_longer_uses_the_file() {
    for (second, save, refusals) in [
        ("const int TAKEN = 0;", "const int RATE = 2, TAKEN = 0;", ["uses it too", "redefinition"]),
        (
            "#ifdef MORE\nlayout(push_constant) uniform Push { int unbound; };\n#endif",
            "#define MORE\nconst int RATE = 2;",
            ["cannot take it", "not bound"],
        ),
    ] {
        let mut pair = Pair::new(second);
        pair.save("rate.glsl", save);
        assert_eq!(pair.await_refusals(refusals), 1);
        pair.save("1.comp", &shader(1, "").replace("#include \"rate.glsl\"", "const int RATE = 9;"));
        let deadline = Instant::now() + Duration::from_secs(60);
        while pair.step() != [2, 9] {
            assert!(Instant::now() < deadline, "{:?}", pair.reports());
        }
    }
}
