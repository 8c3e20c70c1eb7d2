//! Any words give a reflection or an error, and a reflection can be bound.
#![no_main]

use field_push::{Bindings, BufferRef, Reflection};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let words = fieldstate_fuzz::words(bytes);
    let Ok(shader) = Reflection::specialized(&words, &[(1, 3)]) else { return };
    shader.calls("probe");
    shader.shared_memory_bytes();
    let Ok(mut bindings) = Bindings::new([&shader, &shader]) else { return };
    let members = bindings.push_members().iter().map(|member| member.name());
    let blocks = bindings.storage_blocks().iter().map(|block| block.name());
    for name in members.chain(blocks).map(str::to_owned).collect::<Vec<_>>() {
        let buffer = BufferRef::new("any", Default::default(), 256, 1 << 20);
        let _ = bindings.bind(&name, 1.5f32);
        let _ = bindings.bind(&name, 7u32);
        let _ = bindings.bind(&name, [1.0f32; 4]);
        let _ = bindings.bind(&format!("{name}[1]"), buffer.clone());
        let _ = bindings.bind(&name, buffer.clone().with_stride(12));
        let _ = bindings.bind(&name, buffer);
    }
    let _ = bindings.resolve(0);
    if let Ok(next) = Bindings::new([&shader]) {
        let _ = bindings.move_onto(next);
    }
});
