// Bevy's habits: one file with an entry point to set up and one to step.

@group(0) @binding(0) var input: texture_storage_2d<r32float, read>;
@group(0) @binding(1) var output: texture_storage_2d<r32float, write>;

@compute @workgroup_size(8, 8, 1)
fn init(@builtin(global_invocation_id) id: vec3<u32>) {
    textureStore(output, id.xy, vec4(f32(id.x)));
}

@compute @workgroup_size(8, 8, 1)
fn update(@builtin(global_invocation_id) id: vec3<u32>) {
    textureStore(output, id.xy, 1.0 + textureLoad(input, id.yx));
}
