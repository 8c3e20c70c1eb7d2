use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::Arc;

use crate::*;

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call is passed on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn rebinding_and_resolving_do_not_allocate() -> Result<()> {
    let mut b = bindings(&format!("{SIM} layout(binding = 0) buffer B {{ vec4 v[]; }} extra;"));
    let halves = [16, 32].map(|address| buffer(address, 1, 16).with_owner(Arc::new(())));
    b.bind("anchors", &halves[0])?.bind("heat", &halves[0])?.bind("dt", 0.1f32)?;
    for name in ["state", "prevState", "extra"] {
        let halves = halves.clone();
        b.bind_with(name, move |step| halves[step as usize % 2].clone())?;
    }
    b.bind_with("knobs", |step| glam::Vec4::splat(step as f32))?;
    let before = ALLOCATIONS.get();
    assert!(before > 0);
    for step in 0..10 {
        let resolved = b.bind("pc.count", step as u32)?.bind("heat", &halves[1])?.resolve(step)?;
        assert_eq!(resolved.storage().next().unwrap().1.address(), 16 << (step % 2));
    }
    assert_eq!(ALLOCATIONS.get(), before);
    Ok(())
}
