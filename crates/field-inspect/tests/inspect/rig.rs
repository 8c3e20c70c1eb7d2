//! A device with an inspector, and a short way to run a kernel on it.

use field_frame::{Compute, Grid, Kernel, ProgramBuilder};
use field_inspect::{Inspection, Inspector, LineFigures, Method, Number, Selection, ValueFigures};
use field_testkit::TestGpu;

pub(crate) const METHODS: [Method; 3] = [Method::Pages, Method::Mixed, Method::Table];
pub(crate) const FILE: &str = "test.comp";

pub(crate) struct Rig {
    pub(crate) inspector: Inspector,
    pub(crate) gpu: TestGpu,
}

/// A kernel of 64 invocations a group, in which `I` is the invocation.
pub(crate) fn kernel(glsl: &str) -> ProgramBuilder<Compute> {
    field_testkit::kernel(&format!(
        "layout(local_size_x = 64) in;\n#define I gl_GlobalInvocationID.x\n{glsl}"
    ))
}

impl Rig {
    pub(crate) fn new() -> Self {
        Self::of(Selection::everything())
    }

    pub(crate) fn of(selection: Selection) -> Self {
        let gpu = TestGpu::new();
        Self { inspector: Inspector::of(&gpu, selection), gpu }
    }

    pub(crate) fn with(method: Method) -> Self {
        let rig = Self::new();
        rig.inspector.force_method(method);
        rig
    }

    #[track_caller]
    pub(crate) fn build(&self, builder: ProgramBuilder<Compute>) -> Kernel {
        builder.inspect(&self.inspector).build(&self.gpu).unwrap()
    }

    pub(crate) fn steps(&mut self, kernel: &mut Kernel, grid: impl Into<Grid>, steps: u32) -> Inspection {
        // SAFETY: the tests' shaders keep within their buffers.
        unsafe { self.gpu.run(kernel, grid, steps) }.unwrap();
        self.read()
    }

    #[track_caller]
    pub(crate) fn run(&mut self, glsl: &str, grid: impl Into<Grid>) -> Inspection {
        let mut kernel = self.build(kernel(glsl));
        self.steps(&mut kernel, grid, 1)
    }

    pub(crate) fn read(&mut self) -> Inspection {
        self.inspector.read(&mut self.gpu).unwrap()
    }
}

/// The first line that has this in its text.
#[track_caller]
pub(crate) fn line<'a>(inspection: &'a Inspection, text: &str) -> &'a LineFigures {
    let mut rows = inspection.files.iter().flat_map(|file| file.rows());
    let found = rows.find(|(_, code, _)| code.contains(text)).and_then(|(.., figures)| figures);
    found.unwrap_or_else(|| panic!("no figures for `{text}` in\n{inspection}"))
}

/// The first value of this name.
#[track_caller]
pub(crate) fn value<'a>(inspection: &'a Inspection, name: &str) -> &'a ValueFigures {
    let found = inspection.files.iter().flat_map(|file| &file.lines).find_map(|line| line.value(name));
    found.unwrap_or_else(|| panic!("no value `{name}` in\n{inspection}"))
}

pub(crate) fn reals(numbers: Vec<Number>) -> Vec<f64> {
    numbers.into_iter().map(Number::to_f64).collect()
}

/// Its count, its minima and its maxima.
pub(crate) fn brief(value: &ValueFigures) -> (u64, Vec<f64>, Vec<f64>) {
    (value.count, reals(value.min()), reals(value.max()))
}

pub(crate) fn names(line: &LineFigures) -> Vec<&str> {
    line.values.iter().map(|value| &*value.name).collect()
}
