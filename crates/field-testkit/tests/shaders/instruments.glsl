// Calls every function that the instruments give to users, with arguments that differ by invocation.
{% property "fieldProbe" %}
{% property "fieldStats" %}
{% property "fieldPool" %}
{% property "near" %}
{% property "fieldRandom" %}

vec4 useInstruments(uint i) {
    vec4 value = fieldRandomNormal(1u, 2u, i) + fieldRandomUniform(3u, 4u, i);
    uvec4 bits = fieldRandomBits(5u, 6u, i);
    uint channel = fieldBelowFromBits(bits.x, 4u);

    fieldProbe(value.x);
    if (value.y > 0.0) fieldProbe(ivec2(bits.xy));
    for (uint call = 0u; call < channel; call++) fieldProbe(bits + call);

    fieldStatsRecord(0u, value.x);
    if (value.z > 0.0) fieldStatsRecordVec4(channel, value);
    for (uint call = 0u; call < channel; call++) fieldStatsRecord(call, value.y);
    value.x += fieldStatsRead(channel).standardDeviation;
    value.y += fieldStatsQuantile(channel, value.w) + fieldStatsCdf(channel, value.w);
    value.z += fieldStatsSmoothedMean(0u, channel, 8.0) + fieldStatsSmoothedQuantile(1u, channel, 0.5, 8.0);

    uvec2 id = fieldPoolId(fieldPoolPlace(i % (fieldPoolCount() + 1u)) % fieldPoolCapacity());
    if (fieldPoolIsAlive(id) && fieldPoolKill(id) && fieldPoolSpawn(id)) value.w += float(id.x);
    if (fieldPoolSpawnNth(i, id)) value.w += float(id.y);

    value.w += float(nearOrder(i % (nearCount() + 1u))) * nearRadius();
    FieldNeighbour n = nearFrom(nearPosition(i));
    while (nearNext(n)) value += vec4(n.offset * n.distance2, n.index + n.rank);
    return value;
}
