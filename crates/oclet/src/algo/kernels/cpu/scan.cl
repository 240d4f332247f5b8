#include "blocks/partials.cl"
#include "blocks/reduce_elements.cl"

// Scans each group's run of in0 into `output`, or that of `output` in place.
KERNEL scan(CARRY_PARAMETERS, uint exclusive, uint in_place WRITES(output) SNIPPET_PARAMETERS) {
    SNIPPET_POINTERS
    READER(carries, value_t)
    WRITER(output, value_t)
    if (in_place) in0 = output;

    // The carry is kept apart, or small terms would vanish in its rounding.
    value_t carry = carries[GROUP_ID], total = identity();
    for (ulong at = run_start(run), end = run_end(run, len); at < end; at++) {
        value_t before = total;
        total = combine(total, in0[at]);
        output[at] = combine(carry, exclusive ? before : total);
    }
}
