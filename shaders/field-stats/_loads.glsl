// The structs that a call reads, loaded four words at a time. A GPU then needs fewer instructions, and lavapipe, whose
// time to compile grows with the square of a shader's loads, needs far less time. Loads that go unused cost nothing.
layout(std430, buffer_reference, buffer_reference_align = 16) readonly restrict buffer FieldStatsFixedQuads { uvec4 quad[]; };
layout(std430, buffer_reference, buffer_reference_align = 16) buffer FieldStatsQuads { uvec4 quad[]; };

FieldStatsBank fieldStatsImplLoadBank(uvec2 header) {
    FieldStatsFixedQuads quads = FieldStatsFixedQuads(header);
    uvec4 a = quads.quad[0], b = quads.quad[1], c = quads.quad[2], d = quads.quad[3], e = quads.quad[4], f = quads.quad[5];
    return FieldStatsBank(a.xy, a.z, a.w, b.x, b.y, b.zw, c.xy, c.z, c.w, d.xy, d.z, d.w, e.xy, e.z, e.w, f.xy);
}

FieldStatsRung fieldStatsImplLoadRung(uvec2 header, uint level) {
    uvec4 rung = FieldStatsFixedQuads(header).quad[FIELD_STATS_BYTES_BEFORE_LADDER / 16u + level];
    return FieldStatsRung(rung.x, rung.y, rung.z, rung.w);
}

FieldStatsNotices fieldStatsImplLoadNotices(uvec2 streams, uint stream) {
    uvec4 notices = FieldStatsQuads(streams).quad[stream * (FIELD_STATS_STREAM_WORDS / 4u)];
    return FieldStatsNotices(notices.x, notices.y, notices.z, notices.w);
}
