// Moves elements of `element_t` to or from the places that an array of `index_t` names.
//
// Each kernel runs over `len` indices, and skips those that are not below `places`. The time goes
// into scattered accesses, so all paths share this source.

#define INDEX_PARAMETERS ulong len, ulong run, ulong places READS(indices)

// Runs the statement for each position `at` whose index `place` is valid.
#define FOR_EACH_INDEX(statement)                                   \
    READER(indices, index_t)                                        \
    ulong end = run_end(run, len);                                  \
    for (ulong at = run_start(run) + ITEM; at < end; at += GROUP) { \
        ulong place = indices[at];                                  \
        if (place < places) statement;                              \
    }

// `input` has `places` elements, and `output` has `len`.
KERNEL gather(INDEX_PARAMETERS READS(input) WRITES(output)) {
    READER(input, element_t)
    WRITER(output, element_t)
    FOR_EACH_INDEX(output[at] = input[place])
}

INLINE void mark(global uint *seen, ulong place) {
    uint bit = 1u << (place % 32);
    if (atomic_or(&seen[1 + place / 32], bit) & bit) atomic_or(&seen[0], 1);
}

// `seen` starts as zeros: one word, which becomes 1 if an index repeats, and a bit for each place.
KERNEL find_repeats(INDEX_PARAMETERS WRITES(seen)) {
    WRITER(seen, uint)
    FOR_EACH_INDEX(mark(seen, place))
}

// `input` has `len` elements, and `output` has `places`. No index repeats.
KERNEL scatter_distinct(INDEX_PARAMETERS READS(input) WRITES(output)) {
    READER(input, element_t)
    WRITER(output, element_t)
    FOR_EACH_INDEX(output[place] = input[at])
}

// `owners` starts as a zero for each place, and ends with the last position that names it.
// Positions must fit 32 bits.
KERNEL claim(INDEX_PARAMETERS WRITES(owners)) {
    WRITER(owners, uint)
    FOR_EACH_INDEX(atomic_max(&owners[place], (uint)at))
}

// Like `scatter_distinct`, for any indices, after `claim`.
KERNEL scatter_claimed(INDEX_PARAMETERS READS(owners) READS(input) WRITES(output)) {
    READER(owners, uint)
    READER(input, element_t)
    WRITER(output, element_t)
    FOR_EACH_INDEX(if (owners[place] == at) output[place] = input[at])
}
