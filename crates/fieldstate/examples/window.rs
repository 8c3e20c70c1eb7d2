//! The Lorenz attractor in a window: retype its equations, or drag their constants, while it runs. Press S for
//! the values on every line of its shaders.
//!
//! `cargo run --release -p fieldstate --features view --example window [STEPS]`

use std::error::Error;

use fieldstate::inspect::{Inspector, Selection};
use fieldstate::slot::Unsaved;
use fieldstate::view::{Knob, Simulation, Window};
use fieldstate::{
    Blend, Buffer, Compiler, Draw, Frame, Gpu, Guard, Kernel, Probe, Result, Source, Target, Threads,
    Topology, Vertices,
};

const SIDE: u32 = 40;
const COUNT: u32 = SIDE * SIDE * SIDE;
const LORENZ: &str = "\
input x >px  input y >py  input z >pz

<py <px - 10.0 *
28.0 <pz - <px *  <py -
<px <py *  2.667 <pz * -
vec3";

struct Lorenz {
    points: Buffer<[f32; 4]>,
    flow: Kernel,
    dots: Draw,
    dt: Knob,
}

impl Simulation for Lorenz {
    fn step(&mut self, frame: &mut Frame<'_>) -> Result<()> {
        self.flow.bind("dt", self.dt.get() as f32)?;
        frame.dispatch_guarded(&mut self.flow, Threads(COUNT))
    }

    fn draw(&mut self, frame: &mut Frame<'_>, target: &mut Target) -> Result<()> {
        let [width, height] = target.size();
        self.dots.bind("aspect", width as f32 / height as f32)?;
        frame.clear(target, [0.02, 0.025, 0.05, 1.0])?;
        frame.draw_guarded(&mut self.dots, target, Vertices(COUNT))
    }

    fn reset(&mut self, _: &mut Gpu) -> Result<()> {
        self.points.write(0, &cube())
    }

    fn follow_selection(&mut self) {
        self.flow.follow_selection();
        self.dots.follow_selection();
    }
}

fn cube() -> Vec<[f32; 4]> {
    let along = |index: u32| (index % SIDE) as f32 - 19.5;
    (0..COUNT).map(|i| [along(i), along(i / SIDE), along(i / SIDE / SIDE) + 25.0, 0.0]).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let steps: Option<u64> = std::env::args().nth(1).map(|steps| steps.parse()).transpose()?;
    let mut gpu = Gpu::new()?;
    let guard = Guard::new(&gpu);
    let points = gpu.buffer("points").hosted(&cube())?;
    let probe = Probe::builder().samples(4096).build(&gpu)?;
    let dt = Knob::new("dt", 0.004, 0.0..=0.02);
    // The window selects what is looked at, and the compiler reads what is typed there.
    let (inspector, typed) = (Inspector::of(&gpu, Selection::nothing()), Unsaved::default());
    let compiler = Compiler::new().unsaved(&typed);

    let compute = Source::text("window.comp", include_str!("../generated/examples/window.comp"));
    let vertex = Source::text("window.vert", include_str!("../generated/examples/window.vert"));
    let fragment = Source::text("window.frag", include_str!("../generated/examples/window.frag"));
    let mut flow = Kernel::glsl(compute)
        .compiler(compiler.clone())
        .with(&probe)
        .slot("flow", LORENZ)
        .guard(&guard)
        .inspect(&inspector)
        .build(&gpu)?;
    let mut dots = Draw::glsl(vertex, fragment)
        .compiler(compiler)
        .topology(Topology::Points)
        .blend(Blend::Add)
        .guard(&guard)
        .inspect(&inspector)
        .build(&gpu)?;
    flow.bind("points", &points)?;
    dots.bind("points", &points)?;

    let mut window = Window::new("Lorenz").probe(&probe).guard(&guard).knob(&dt);
    window = window.editor(flow.editor()).editor(dots.editor()).inspector(&inspector).unsaved(&typed);
    if let Some(steps) = steps {
        window = window.steps(steps);
    }
    Ok(window.run(&mut gpu, &mut Lorenz { points, flow, dots, dt })?)
}
