//! Dispatches, steps, draws and lifetimes on a real driver.

mod dispatch;
mod draw;
mod edits;
mod folding;
mod images;
mod languages;
mod linkage;
mod modes;
mod optimised;
mod passes;
mod repeats;
mod requirements;
mod state;
mod uniforms;

use field_core::Result;
use field_frame::{Gpu, Kernel};

/// Writes `previous[i] + 1` to `next[i]`, for `i` below `count`.
fn add_one(gpu: &Gpu) -> Result<Kernel> {
    let glsl = r#"{% property "fieldIndex" %}
        layout(local_size_x = 64) in;
        layout(buffer_reference) buffer Cells { uint a[]; };
        layout(push_constant) uniform Push { Cells next; Cells previous; uint count; } pc;
        void main() {
            uint i = fieldIndex();
            if (i < pc.count) pc.next.a[i] = pc.previous.a[i] + 1;
        }"#;
    field_testkit::kernel(glsl).name("add one").build(gpu)
}
