// A pass's prints: a 64-bit count of the calls, and then the words of the first few. src/prints.rs reads them.

const uint MOST_PRINTS = 100u;
const uint PRINT_COUNT_WORDS = 2u;

// Returns the word at which the print starts, or 0 if it is left out.
uint fieldGuardBeginPrint(const uvec2 address, const uint wordsPerPrint) {
    FieldGuardWords prints = FieldGuardState(address).prints;
    uint ticket = atomicAdd(prints.word[0], 1u);
    if (ticket == 0xffffffffu) atomicAdd(prints.word[1], 1u);
    return (ticket < MOST_PRINTS && prints.word[1] == 0u) ? PRINT_COUNT_WORDS + (ticket * wordsPerPrint) : 0u;
}

void fieldGuardPrintWord(const uvec2 address, const uint start, const uint offset, const uint word) {
    FieldGuardWords prints = FieldGuardState(address).prints;
    prints.word[start + offset] = word;
}
