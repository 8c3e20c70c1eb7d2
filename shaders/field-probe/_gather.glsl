// Writes the snapshot of the step that has ended: workgroup 0 the counters, and the others the sample. The next
// step has its own bank and candidates, so it can run meanwhile.
#include "field_unroll.glsl"
layout(local_size_x = 256) in;
#include "field_lanes.glsl"
#include "_layout.glsl"

// After the header, in a line of its own: the epoch in which a NaN or Inf was first seen, its step, its invocation.
const uint REMEMBERED = FIELD_PROBE_LINE;
// A snapshot is a merged shard line, then the remembered words, then the sample.
const uint OUT_SAMPLE_COUNT = FIELD_PROBE_FLOOR, OUT_REMEMBERED = 24u, OUT_SAMPLE = 32u;

layout(std430, push_constant) uniform Push {
    FieldWords header, bank, candidates, snapshot;
    uvec2 step;
    uint samples, cellRoom, seed, epoch;
} pc;

shared uint lines[FIELD_PROBE_CELLS * FIELD_PROBE_LINE];
shared uint merged[FIELD_PROBE_LINE];
// Each level's count in each run of eight cells, and in all.
shared uint runCounts[256], levelCounts[FIELD_PROBE_LINE];

void summarise(uint t) {
    uint remembered = t < 4u ? pc.header.word[REMEMBERED + t] : 0u, rememberedEpoch = pc.header.word[REMEMBERED];
    UNROLL for (uint i = 0u; i < 4u; i++) {
        uint at = (i * 256u) + t;
        lines[at] = pc.bank.word[FIELD_PROBE_SHARD_LINES + FIELD_PROBE_SPREAD(at)];
    }
    barrier();
    if (t < OUT_REMEMBERED) {
        uint highest = 0u, low = 0u, high = 0u;
        UNROLL for (uint shard = 0u; shard < FIELD_PROBE_SHARDS; shard++) {
            uint carry, line = shard * FIELD_PROBE_LINE;
            highest = max(highest, lines[line + t]);
            low = uaddCarry(low, lines[line + (t & ~1u)], carry);
            high += lines[line + (t | 1u)] + carry;
        }
        bool isCounter = t >= FIELD_PROBE_NON_ZERO && t < FIELD_PROBE_EXTREMES;
        merged[t] = !isCounter ? highest : t % 2u == 0u ? low : high;
        if (t != OUT_SAMPLE_COUNT) pc.snapshot.word[t] = merged[t];
    }
    barrier();
    if (t >= 4u) return;
    uint invalid = merged[FIELD_PROBE_NAN] | merged[FIELD_PROBE_NAN + 1u] | merged[FIELD_PROBE_INF] | merged[FIELD_PROBE_INF + 1u];
    if (invalid != 0u && rememberedEpoch != pc.epoch) {
        remembered = uvec4(pc.epoch, pc.step, ~merged[FIELD_PROBE_CULPRIT])[t];
        pc.header.word[REMEMBERED + t] = remembered;
    }
    pc.snapshot.word[OUT_REMEMBERED + t] = remembered;
}

// A random permutation of 0..size. The last turn makes every result equally likely, even for tiny sizes.
uint shuffle(uint i, uint size) {
    uint bits = uint(findMSB((size - 1u) | 1u)) + 1u, mask = (1u << bits) - 1u, fold = (bits + 1u) / 2u;
    uvec4 keys = uvec4(fieldScramble(pc.seed + 1u), fieldScramble(pc.seed + 2u), fieldScramble(pc.seed + 3u), fieldScramble(pc.seed));
    do {
        UNROLL for (uint turn = 0u; turn < 3u; turn++) {
            i = (i * ((keys[turn] >> 12) | 1u) + keys[turn]) & mask;
            i ^= i >> fold;
        }
    } while (i >= size);
    return (i + keys.w % size) % size;
}

// The sample is all the candidates of the top levels, and a random choice from the level that fills it.
void drawSample(uint t, uint place) {
    uint lanes = pc.bank.word[FIELD_PROBE_KIND] % 8u;
    uint room = fieldProbeImplRoom(pc.cellRoom, t % FIELD_PROBE_LINE), inRun = 0u;
    UNROLL for (uint i = 0u; i < 8u; i++) {
        uint at = (t / FIELD_PROBE_LINE * 8u + i) * FIELD_PROBE_LINE + t % FIELD_PROBE_LINE;
        inRun += lines[at] = min(pc.bank.word[FIELD_PROBE_CELL_LINES + FIELD_PROBE_SPREAD(at)], room);
    }
    runCounts[t] = inRun;
    barrier();
    if (t < FIELD_PROBE_LINE) {
        uint count = 0u;
        UNROLL for (uint run = 0u; run < 8u; run++) count += runCounts[run * FIELD_PROBE_LINE + t];
        levelCounts[t] = count;
    }
    barrier();

    uint level = 0u, above = 0u, total = 0u;
    UNROLL for (uint i = 1u; i <= FIELD_PROBE_LEVELS; i++) {
        if (total <= place) { level = FIELD_PROBE_LEVELS - i; above = total; }
        total += levelCounts[FIELD_PROBE_LEVELS - i];
    }
    uint taken = min(total, pc.samples);
    if (place == 0u) pc.snapshot.word[OUT_SAMPLE_COUNT] = taken;
    if (place >= taken) return;

    uint index = place - above, run = 0u, cell = 0u, before = 0u, passed = 0u;
    if (above + levelCounts[level] > taken) index = shuffle(index, levelCounts[level]);
    UNROLL for (uint i = 0u; i < 8u; i++) {
        if (passed <= index) { run = i; before = passed; }
        passed += runCounts[i * FIELD_PROBE_LINE + level];
    }
    passed = before;
    UNROLL for (uint i = 0u; i < 8u; i++) {
        if (passed <= index) { cell = 8u * run + i; before = passed; }
        passed += lines[(8u * run + i) * FIELD_PROBE_LINE + level];
    }
    uint from = (fieldProbeImplCellStart(pc.cellRoom, level, cell) + index - before) * lanes;
    // Component by component, so that neighbouring threads write neighbouring words.
    uvec4 value = uvec4(0u);
    [[unroll]] for (uint i = 0u; i < 4u; i++) if (i < lanes) value[i] = pc.candidates.word[from + i];
    [[unroll]] for (uint i = 0u; i < 4u; i++) if (i < lanes) pc.snapshot.word[OUT_SAMPLE + i * pc.samples + place] = value[i];
}

void main() {
    uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x;
    if (group == 0u) summarise(t);
    else drawSample(t, (group - 1u) * 256u + t);
}
