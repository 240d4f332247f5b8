// Kernels that one group runs on the partial results of the runs.
#pragma once
#include "group_scan.cl"

// Each work-item takes a share of consecutive partial results.
INLINE uint share_start(uint item, uint count) {
    return min(item * ((count + GROUP - 1) / GROUP), count);
}

// Goes block by block, which keeps the chains of rounding short.
INLINE value_t combine_share(global const value_t *partials, uint count) {
    const uint block = 256, end = share_start(ITEM + 1, count);
    value_t total = identity();
    for (uint start = share_start(ITEM, count); start < end; start += block) {
        value_t part = partials[start];
        for (uint k = start + 1; k < min(start + block, end); k++) part = combine(part, partials[k]);
        total = combine(total, part);
    }
    return total;
}

#ifdef result_t

// Reduces `count` partial results to the one element of `result`.
KERNEL reduce_partials(uint count READS(partials) WRITES(result)) {
    READER(partials, value_t)
    WRITER(result, result_t)
    local group_space space;
    value_t total;
    group_scan(combine_share(partials, count), &total, &space);
    if (ITEM == 0) *result = RESULT_OF(total);
}

#else

// Replaces each of `count` partial results with the total of those before it, and appends the
// total of all. Oclgrind would charge its local memory to `scan` if the name began with that word.
KERNEL accumulate_partials(uint count WRITES(partials)) {
    WRITER(partials, value_t)
    local group_space space;
    value_t total;
    value_t before = group_scan(combine_share(partials, count), &total, &space);
    for (uint k = share_start(ITEM, count); k < share_start(ITEM + 1, count); k++) {
        value_t own = partials[k];
        partials[k] = before;
        before = combine(before, own);
    }
    if (ITEM == 0) partials[count] = total;
}

#endif
