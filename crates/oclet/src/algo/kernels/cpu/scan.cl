#include "blocks/partials.cl"
#include "blocks/reduce_elements.cl"

// Elements in one turn of the loop. Each turn starts a new total, so turns overlap in the processor.
#define STEP (TILE < 8 ? TILE : 8)

// Scans one element, after `base` and `total`, and returns the new total.
INLINE value_t scan_one(value_t base, value_t total, value_t element, global value_t *place,
                        bool exclusive) {
    value_t after = combine(total, element);
    *place = combine(base, exclusive ? total : after);
    return after;
}

// The carry is kept apart from the total, or small terms would vanish in its rounding.
INLINE void scan_run(global const value_t *input, global value_t *output, ulong at, ulong end,
                     value_t carry, bool exclusive) {
    value_t total = identity();
    for (; at + STEP <= end; at += STEP) {
        value_t base = combine(carry, total), part = identity();
        UNROLL for (uint k = 0; k < STEP; k++)
            part = scan_one(base, part, input[at + k], output + at + k, exclusive);
        total = combine(total, part);
    }
    for (; at < end; at++) total = scan_one(carry, total, input[at], output + at, exclusive);
}

// Scans each group's run of in0 into `output`, or that of `output` in place.
KERNEL scan(CARRY_PARAMETERS, uint exclusive, uint in_place WRITES(output) SNIPPET_PARAMETERS) {
    SNIPPET_POINTERS
    READER(carries, value_t)
    WRITER(output, value_t)
    if (in_place) in0 = output;

    // Two calls take the choice out of the loop.
    ulong start = run_start(run), end = run_end(run, len);
    if (exclusive) scan_run(in0, output, start, end, carries[GROUP_ID], true);
    else scan_run(in0, output, start, end, carries[GROUP_ID], false);
}
