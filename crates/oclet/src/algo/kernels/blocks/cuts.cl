// Shares out segments that are given by offsets, so that no lengths can unbalance the work.
//
// Going through the segments takes one *step* for each element, and one for the end of each
// segment. A *cut* is a point on that way, and a *piece* lies between two cuts. offsets.cl makes
// pieces of equal numbers of steps.
#pragma once

typedef struct {
    // How many segments have ended, and the position of the next element.
    ulong segment, element;
} cut_t;

// `offsets` is of offset_t, which is unsigned. `fault` is not 0 if they failed their check.
#define CUT_PARAMETERS READS(fault) READS(cuts) READS(offsets)
#define CUT_POINTERS READER(fault, uint) READER(cuts, cut_t) READER(offsets, offset_t)

// After a fault every piece is empty, so that no kernel acts on bad offsets.
INLINE cut_t checked_cut(global const uint *fault, global const cut_t *cuts, ulong index) {
    ulong mask = *fault ? 0 : ULONG_MAX;
    cut_t cut = {cuts[index].segment & mask, cuts[index].element & mask};
    return cut;
}
#define CUT(index) checked_cut(fault, cuts, index)
