// Moves 112 bytes, and returns the particle's speed.
float springStep(uint i) {
    vec4 position = pc.previous.a[2u * i], velocity = pc.previous.a[2u * i + 1u];
    vec4 anchor = pc.anchors.a[i], heat = pc.heat.a[i];
    velocity.xyz += (anchor.xyz - position.xyz) * 4.0 * pc.dt;
    position += vec4(velocity.xyz * pc.dt, 1.0);
    float speed = length(velocity.xyz);
    pc.state.a[2u * i] = position;
    pc.state.a[2u * i + 1u] = velocity;
    pc.heat.a[i] = mix(heat, vec4(speed), 0.1);
    return speed;
}
