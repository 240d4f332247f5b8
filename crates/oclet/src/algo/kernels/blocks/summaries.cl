// Turns a scan within segments into a plain scan, so that the other blocks can do it.
//
// The last element of a segment is its *tail*. The *summary* of consecutive elements is the number
// of tails among them, and the *open total* of those after the last tail. Summaries combine
// associatively, so from here on value_t, combine and identity stand for them, and the operator
// goes by item_t, combine_items and no_item. Include this before any other block.
//
//   count_t       counts tails. Without COUNTS_TAILS, `tails` only tells whether there is one
//   HAS_TOTALS    0 if there are only keys
#pragma once

#define item_t oclet_value
#define combine_items oclet_combine
#define no_item oclet_identity

typedef struct {
#if HAS_TOTALS
    item_t open;
#endif
    count_t tails;
} summary_t;

// The host has made room for summaries of this size.
typedef char summary_is_as_in_rust[sizeof(summary_t) <= SUMMARY_BYTES ? 1 : -1];

INLINE summary_t summary_of(count_t tails, item_t open) {
    summary_t summary;
    summary.tails = tails;
#if HAS_TOTALS
    summary.open = open;
#endif
    return summary;
}

INLINE item_t open_total(summary_t summary) {
#if HAS_TOTALS
    return summary.open;
#else
    return no_item();
#endif
}

INLINE summary_t no_summary(void) { return summary_of(0, no_item()); }

INLINE summary_t combine_summaries(summary_t a, summary_t b) {
    item_t open = b.tails ? open_total(b) : combine_items(open_total(a), open_total(b));
    return summary_of(COUNTS_TAILS ? a.tails + b.tails : a.tails | b.tails, open);
}

#undef value_t
#undef combine
#undef identity
#define value_t summary_t
#define combine combine_summaries
#define identity no_summary
