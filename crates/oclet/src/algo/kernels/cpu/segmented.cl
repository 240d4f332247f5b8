// A run is one piece.
#include "blocks/summary_elements.cl"
#include "blocks/segments.cl"

#define SUMMARY_BETWEEN(from, to)         \
    summary_of(to.segment > from.segment, \
               total_between(open_start(offsets, from, to), to.element SNIPPET_ARGUMENTS))

#if IS_SCAN

KERNEL reduce_runs(REDUCE_RUNS_PARAMETERS) {
    CUT_POINTERS
    WRITER(partials, summary_t)
    cut_t from = CUT(GROUP_ID), to = CUT(GROUP_ID + 1);
    partials[GROUP_ID] = SUMMARY_BETWEEN(from, to);
}

KERNEL scan_segments(SCAN_SEGMENTS_PARAMETERS) {
    SNIPPET_POINTERS
    CUT_POINTERS
    READER(carries, summary_t)
    WRITER(output, item_t)
    cut_t from = CUT(GROUP_ID), to = CUT(GROUP_ID + 1);

    // The carry is kept apart from the total, or small terms would vanish in its rounding.
    item_t carry = open_total(carries[GROUP_ID]);
    for (ulong segment = from.segment, at = from.element; at < to.element; segment++) {
        item_t total = no_item();
        for (ulong end = min((ulong)offsets[segment + 1], to.element); at < end; at++) {
            item_t after = combine_items(total, in0[at]);
            output[at] = combine_items(carry, exclusive ? total : after);
            total = after;
        }
        carry = no_item();
    }
}

#else

KERNEL reduce_segments(REDUCE_SEGMENTS_PARAMETERS) {
    CUT_POINTERS
    WRITER(partials, summary_t)
    WRITER(output, item_t)
    cut_t from = CUT(GROUP_ID), to = CUT(GROUP_ID + 1);
    for (ulong segment = from.segment, start = from.element; segment < to.segment; segment++) {
        ulong end = offsets[segment + 1];
        output[segment] = total_between(start, end SNIPPET_ARGUMENTS);
        start = end;
    }
    partials[GROUP_ID] = SUMMARY_BETWEEN(from, to);
}

#endif
