// Follows NaNs and Infs back to the operation that made them.
//
// Each float has a tag: its grade in the top bits, and below those the number of its origin, or 0. A NaN's grade is
// above an Inf's, and a finite float's is 0. src/layout.rs says the same.

const uint GRADE_MASK = 3u << 30;

// The last birth with its operands. An Inf's never replaces a NaN's.
uint fieldGuardLastBirth = 0u;
uvec4 fieldGuardOperands0 = uvec4(0u);
uvec4 fieldGuardOperands1 = uvec4(0u);
uvec4 fieldGuardOperands2 = uvec4(0u);

// A tag that was stored holds only while the float still has that grade.
uint fieldGuardTag(const uint grade, const uint stored) {
    return (grade != 0u && (stored & GRADE_MASK) == grade) ? stored : grade;
}

// The tag of a result that is worse than all its operands, whose highest tag is `inherited`. Otherwise 0.
uint fieldGuardBirth(const uint grade, const uint inherited, const uint origin) {
    return (grade > (inherited & GRADE_MASK)) ? (grade | origin) : 0u;
}

void fieldGuardKeepOperands(const uint birth, const vec4 first, const vec4 second, const vec4 third) {
    if (birth != 0u && (birth & GRADE_MASK) >= (fieldGuardLastBirth & GRADE_MASK)) {
        fieldGuardLastBirth = birth;
        fieldGuardOperands0 = floatBitsToUint(first);
        fieldGuardOperands1 = floatBitsToUint(second);
        fieldGuardOperands2 = floatBitsToUint(third);
    }
}

// The details of a stored float: its tag, whether the operands are that origin's, its buffer, and the operands' checksum.
uvec4 fieldGuardOriginDetails(const uint tag, const uint name) {
    uint sum = fieldGuardStir(fieldGuardStir(fieldGuardStir(0u, fieldGuardOperands0), fieldGuardOperands1), fieldGuardOperands2);
    return uvec4(tag, uint(tag == fieldGuardLastBirth), name, sum);
}

void fieldGuardReportOperands(const uvec2 address, const uint record) {
    if (record == NO_RECORD) return;
    FieldGuardQuads records = FieldGuardState(address).records;
    records.quad[record + RECORD_OPERANDS] = fieldGuardOperands0;
    records.quad[record + RECORD_OPERANDS + 1u] = fieldGuardOperands1;
    records.quad[record + RECORD_OPERANDS + 2u] = fieldGuardOperands2;
}
