#version 450
// One path of geometric Brownian motion an invocation. No path is stored: the statistics take its two results.
{% property "fieldRandom" %}
{% property "fieldStats" %}

layout(local_size_x = 64) in;

layout(push_constant) uniform Push {
    uint seed;
    uint paths;
    uint days;
    float spot;
    float strike;
    float rate;
    float volatility;
    float years;
} pc;

const uint PAYOFF = 0u;
const uint FINAL_PRICE = 1u;

void main() {
    uint path = gl_GlobalInvocationID.x;
    if (path >= pc.paths) return;

    float dt = pc.years / float(pc.days);
    float drift = (pc.rate - 0.5 * pc.volatility * pc.volatility) * dt;
    float shock = pc.volatility * sqrt(dt);

    float logReturn = 0.0;
    for (uint day = 0u; day < pc.days; day += 4u) {
        vec4 moves = drift + shock * fieldRandomNormal(pc.seed, path, day / 4u);
        logReturn += dot(moves, vec4(lessThan(day + uvec4(0, 1, 2, 3), uvec4(pc.days))));
    }

    float price = pc.spot * exp(logReturn);
    fieldStatsRecord(PAYOFF, exp(-pc.rate * pc.years) * max(price - pc.strike, 0.0));
    fieldStatsRecord(FINAL_PRICE, price);
}
