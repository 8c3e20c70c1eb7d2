// WebGPU's habits: an array wrapped in a struct, two buffers to alternate, and an override.

struct Bird { pos: vec2f, vel: vec2f }
struct Birds { birds: array<Bird> }
struct Rules { deltaT: f32, cohesion: f32 }

@group(0) @binding(0) var<uniform> rules: Rules;
@group(0) @binding(1) var<storage, read> source: Birds;
@group(0) @binding(2) var<storage, read_write> destination: Birds;

override blockSize = 64;

@compute @workgroup_size(blockSize)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let count = arrayLength(&source.birds);
    if id.x >= count { return; }
    var bird = source.birds[id.x];
    bird.vel += rules.cohesion * (source.birds[(id.x + 1) % count].pos - bird.pos);
    bird.pos += rules.deltaT * bird.vel;
    destination.birds[id.x] = bird;
}
