// What label.cl and measure.cl share. Both see an array as one line of elements in row-major order,
// cut into *words* of 32, which have a bit for each element. The host has defined ITEMS, the jobs of
// one work-item.

#define WORD_BITS 32

// Shares out `count` jobs. Neighbouring work-items get neighbouring jobs, and the one work-item of a
// CPU's group gets a contiguous run.
#define EACH_JOB(job, count)                                                         \
    for (ulong job = (ulong)GROUP_ID * (GROUP * ITEMS) + ITEM,                       \
               job##_end = min((ulong)(count), ((ulong)GROUP_ID + 1) * (GROUP * ITEMS)); \
         job < job##_end; job += GROUP)

// The bits up to and including this one.
INLINE uint bits_through(uint bit) { return (2u << bit) - 1; }

// The number of the lowest bit that is set, or 32 if there is none.
INLINE uint lowest_bit(uint bits) { return popcount(~bits & (bits - 1)); }

// The bits of the elements that begin a row, in the word that starts with the element `first`.
INLINE uint row_starts(uint first, uint columns) {
    uint column = first % columns, starts = 0;
    for (uint bit = column == 0 ? 0 : columns - column; bit < WORD_BITS; bit += columns) {
        starts |= 1u << bit;
    }
    return starts;
}
