#version 450

// Every name here is a Rust keyword, or one that the generated code uses.
layout(local_size_x = 1) in;

struct Self { uint crate; };
struct f32 { float _pad0; vec2 fn; };
struct Params { Self self; f32 Kernel; };
struct rt { uint gen; };
struct Result { rt Ok; };

layout(binding = 0) buffer Kernel { Params mod[]; };
layout(push_constant) uniform Push { uint self; uint self_; float match; uint frame; uint params; Result grid; } pc;

void main() {
    mod[0].self.crate = pc.self + 10 * pc.self_ + 100 * pc.frame + 1000 * pc.params + 10000 * pc.grid.Ok.gen;
    mod[0].Kernel = f32(pc.match, vec2(-pc.match));
}
