#include "blocks/cuts.cl"

// The cut after `steps` steps. With bad offsets it means nothing, but it reads only offsets.
INLINE cut_t find_cut(global const offset_t *offsets, ulong segments, ulong steps) {
    ulong goal = offsets[0] + steps, low = 0, high = segments;
    while (low < high) {
        ulong middle = low + (high - low) / 2;
        if (offsets[middle + 1] + middle < goal) low = middle + 1;
        else high = middle;
    }
    cut_t cut = {low, min(goal - low, (ulong)offsets[segments])};
    return cut;
}

// Checks that none of the `len` offsets falls or exceeds `limit`, and makes `cut_count` cuts that
// are `stride` steps apart. There must be a work-item for each cut.
//
// `fault` starts as 0. It ends as the complement of the first group whose run has a bad offset.
KERNEL check_and_cut(ulong len, ulong run, ulong limit, ulong stride,
                     ulong cut_count READS(offsets) WRITES(cuts) WRITES(fault)) {
    READER(offsets, offset_t)
    WRITER(cuts, cut_t)
    WRITER(fault, uint)

    ulong cut = get_global_id(0);
    if (cut < cut_count) cuts[cut] = find_cut(offsets, len - 1, cut * stride);

    uint is_bad = GROUP_ID == 0 && offsets[0] > limit;
    ulong end = run_end(run, len);
    for (ulong at = max(run_start(run), (ulong)1) + ITEM; at < end; at += GROUP)
        is_bad |= (offsets[at] > limit) | (offsets[at] < offsets[at - 1]);
    if (is_bad) atomic_max(fault, ~GROUP_ID);
}
