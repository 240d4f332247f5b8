#include "blocks/summary_elements.cl"
#include "blocks/keys.cl"
#include "blocks/partials.cl"

INLINE bool is_tail_at(global const key_t *keys, ulong at, ulong len) {
    return at + 1 == len || keys_differ(keys[at], keys[at + 1]);
}

// Writes the summary of each group's run to partials[group].
KERNEL reduce_runs(ulong len, ulong run WRITES(partials) SNIPPET_PARAMETERS) {
    SNIPPET_POINTERS
    WRITER(partials, summary_t)
    ulong start = run_start(run), end = run_end(run, len), open = end;
    while (open > start && !is_tail_at(in0, open - 1, len)) open--;

    count_t tails = open > start;
#if COUNTS_TAILS
    for (ulong at = start + 1; at < open; at++) tails += keys_differ(in0[at - 1], in0[at]);
#endif
    partials[GROUP_ID] = summary_of(tails, total_between(open, end SNIPPET_ARGUMENTS));
}

// In both kernels the carry is kept apart from the total, or small terms would vanish in its
// rounding.
#if IS_SCAN

KERNEL scan_by_key(SCAN_BY_KEY_PARAMETERS) {
    SNIPPET_POINTERS
    READER(carries, summary_t)
    WRITER(output, item_t)
    item_t carry = open_total(carries[GROUP_ID]), open = no_item();
    for (ulong at = run_start(run), end = run_end(run, len); at < end; at++) {
        item_t after = combine_items(open, CALL_SNIPPET());
        output[at] = combine_items(carry, exclusive ? open : after);
        bool is_tail = is_tail_at(in0, at, len);
        open = is_tail ? no_item() : after;
        carry = is_tail ? no_item() : carry;
    }
}

#else

KERNEL reduce_by_key(REDUCE_BY_KEY_PARAMETERS) {
    SNIPPET_POINTERS
    READER(carries, summary_t)
    WRITER(found, ulong)
    WRITER(distinct, key_t)
    WRITER(totals, item_t)
    ulong first = carries[GROUP_ID].tails, last = min((ulong)carries[GROUP_ID + 1].tails, room);

    // Each element overwrites its segment's result, since a processor could not predict the tails.
    // The loop ends with the last tail of the run.
    item_t open = no_item();
    for (ulong at = run_start(run), rank = first; rank < last && at < len; at++) {
        bool is_tail = is_tail_at(in0, at, len);
        distinct[rank] = in0[at];
#if HAS_TOTALS
        item_t after = combine_items(open, CALL_SNIPPET());
        totals[rank] = after;
        open = is_tail ? no_item() : after;
#endif
        rank += is_tail;
    }
#if HAS_TOTALS
    if (first < last) totals[first] = combine_items(open_total(carries[GROUP_ID]), totals[first]);
#endif
    if (GROUP_ID == 0) *found = carries[GROUP_COUNT].tails;
}

#endif
