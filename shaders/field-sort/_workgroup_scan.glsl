// A scan over the threads of a workgroup, in an order that is the same on every device.
// Before including it, define the type TERM and the macro ADD(earlier, later).

// The threads form as many teams as a team has members.
const uint TEAM = 16u;

// The spare term in each row puts the teams in different banks.
shared TERM withinTeam[TEAM][TEAM + 1u];
// The last is the sum of all.
shared TERM beforeTeam[TEAM + 1u];

// The sum of the earlier threads' terms, and of all. Every thread must call it.
TERM scanWorkgroup(TERM own, out TERM total) {
    uint thread = gl_LocalInvocationIndex;
    withinTeam[thread / TEAM][thread % TEAM] = own;
    barrier();
    if (thread < TEAM) {
        TERM sum = TERM(0u);
        for (uint member = 0u; member < TEAM; member++) {
            TERM term = withinTeam[thread][member];
            withinTeam[thread][member] = sum;
            sum = ADD(sum, term);
        }
        beforeTeam[thread + 1u] = sum;
    }
    barrier();
    if (thread == 0u) {
        TERM sum = TERM(0u);
        beforeTeam[0] = sum;
        for (uint team = 1u; team <= TEAM; team++) {
            sum = ADD(sum, beforeTeam[team]);
            beforeTeam[team] = sum;
        }
    }
    barrier();
    total = beforeTeam[TEAM];
    return ADD(beforeTeam[thread / TEAM], withinTeam[thread / TEAM][thread % TEAM]);
}
