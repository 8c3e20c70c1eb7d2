//! A user's own pass over a kernel's SPIR-V.

use field_core::Result;
use field_frame::Threads;
use field_spirv::{Diagnostic, Instruction, Module, Op, Rewrite};
use field_testkit::{TestGpu, kernel};

struct AddInsteadOfSubtracting;

impl Rewrite for AddInsteadOfSubtracting {
    fn rewrite(&self, module: &mut Module, _: &mut Vec<Diagnostic>) -> field_spirv::Result<()> {
        for subtraction in module.instructions.iter_mut().filter(|instruction| instruction.is(Op::FSub)) {
            *subtraction = Instruction::new(Op::FAdd, &subtraction.operands);
        }
        Ok(())
    }
}

#[test]
fn it_runs_at_the_start_and_after_each_edit() -> Result<()> {
    let mut gpu = TestGpu::new();
    let cell = gpu.buffer("cell").hosted(&[1.0_f32])?;
    let builder = kernel(
        "layout(binding = 0) buffer Cell { float x; } cell;
        {{ stack.auto.change }}
        void main() { cell.x -= change(vec4(cell.x)).x; }",
    );
    // SAFETY: the two instructions have the same operands.
    let mut sim = unsafe { builder.pass(AddInsteadOfSubtracting) }.slot("change", "10").build(&gpu)?;
    sim.bind("cell", &cell)?;
    for (change, expected) in [("10", 11.0), ("input 3 -", 25.0)] {
        sim.slot("change")?.set(change);
        sim.slot("change")?.wait()?;
        // SAFETY: one thread changes the one float.
        unsafe { gpu.run(&mut sim, Threads(1), 1) }?;
        assert_eq!(cell.read(&mut gpu, ..)?, [expected]);
    }
    Ok(())
}
