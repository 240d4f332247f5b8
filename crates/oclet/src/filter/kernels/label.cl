// Labels connected regions, after words.cl. The host has defined ATOMIC_LOADS.
//
// A *run* is a stretch of set elements within one row. Runs are numbered from 1 in row-major order,
// and 0 stands for the background. Runs that touch are joined into trees, in which a parent has a
// lower number than its child. So a region's root is its first run, and counting the roots numbers
// the regions as SciPy does, in whatever order the work-items ran.
//
// A word is a uint2. It has the set elements in x, and those that start a run in y.

// One bit for each of four bytes that is not zero.
INLINE uint bits_of_bytes(uint bytes) {
    uint high_bits = (((bytes & 0x7f7f7f7fu) + 0x7f7f7f7fu) | bytes) & 0x80808080u;
    return (high_bits >> 7) * 0x10204080u >> 28;
}

INLINE uint bits_of_vector(uint4 bytes) {
    return bits_of_bytes(bytes.x) | bits_of_bytes(bytes.y) << 4 | bits_of_bytes(bytes.z) << 8 |
           bits_of_bytes(bytes.w) << 12;
}

// Makes the words of a mask of `len` bytes, and counts the runs that start in each. The last of the
// `word_count` words lies past the end, and is empty.
KERNEL label_pack(uint len, uint columns, uint word_count READS(mask) WRITES(words) WRITES(runs)) {
    READER(mask, uchar) WRITER(words, uint2) WRITER(runs, uint)
#ifdef __ENDIAN_LITTLE__
    const bool takes_vectors = mask_offset % sizeof(uint4) == 0;
#else
    const bool takes_vectors = false;
#endif
    EACH_JOB(word, word_count) {
        uint first = word * WORD_BITS, set = 0;
        if (takes_vectors && first + WORD_BITS <= len) {
            global const uint4 *vectors = (global const uint4 *)(mask + first);
            set = bits_of_vector(vectors[0]) | bits_of_vector(vectors[1]) << 16;
        } else {
            for (uint bit = 0; bit < WORD_BITS && first + bit < len; bit++) {
                set |= (uint)(mask[first + bit] != 0) << bit;
            }
        }
        uint follows_set = set << 1 | (first > 0 && first < len && mask[first - 1] != 0);
        uint starts = set & (~follows_set | row_starts(first, columns));
        words[word] = (uint2)(set, starts);
        runs[word] = popcount(starts);
    }
}

// A parent may change while it is read. Any value that it ever had is an ancestor, so a stale one
// from the cache does no harm, and spares the root of a large region from queues of readers. A race
// detector cannot know that, and gets atomic loads.
INLINE uint parent_of(global uint *parents, uint run) {
    return ATOMIC_LOADS ? atomic_or(parents + run, 0u) : parents[run];
}

// On the way, each run gets its grandparent as its parent, which keeps the trees shallow.
INLINE uint root_of(global uint *parents, uint run) {
    uint parent = parent_of(parents, run);
    while (parent != run) {
        uint grandparent = parent_of(parents, parent);
        if (grandparent != parent) atomic_min(parents + run, grandparent);
        run = parent;
        parent = grandparent;
    }
    return run;
}

// No work-item waits for another: each failed attempt goes on from a lower run.
INLINE void join(global uint *parents, uint a, uint b) {
    a = root_of(parents, a);
    b = root_of(parents, b);
    while (a != b) {
        uint low = min(a, b), high = max(a, b);
        uint parent = atomic_cmpxchg(parents + high, high, low);
        if (parent == high) return;
        a = root_of(parents, parent);
        b = low;
    }
}

// Up to 32 elements of one row.
typedef struct {
    uint set, starts;
    // The elements whose left neighbour is set.
    uint follows_set;
    // How many runs start before the first element.
    uint earlier_runs;
} stretch_t;

// The stretch from the element `first`, which lies in this `column`, cut to the bits `within`.
INLINE stretch_t stretch_at(global const uint2 *words, global const uint *earlier_runs, uint first,
                            uint column, uint within) {
    uint word = first / WORD_BITS, shift = first % WORD_BITS;
    uint2 low = words[word], high = words[word + 1];
    uint left = column == 0 ? 0 : words[(first - 1) / WORD_BITS].x >> (first - 1) % WORD_BITS & 1;
    stretch_t stretch;
    stretch.set = (uint)(upsample(high.x, low.x) >> shift) & within;
    stretch.starts = (uint)(upsample(high.y, low.y) >> shift) & within;
    stretch.follows_set = stretch.set << 1 | left;
    stretch.earlier_runs = earlier_runs[word] + popcount(low.y & ((1u << shift) - 1));
    return stretch;
}

// The last run that starts at this bit or before it.
INLINE uint run_at(stretch_t stretch, uint bit) {
    return stretch.earlier_runs + popcount(stretch.starts & bits_through(bit));
}

// Joins the runs of each stretch to those that they touch in earlier rows. Neighbours differ along at
// most `connectivity` axes. `parents` starts as 0, 1, 2 and so on.
KERNEL label_join(uint planes, uint rows, uint columns, uint connectivity
                  READS(words) READS(earlier_runs) WRITES(parents)) {
    READER(words, uint2) READER(earlier_runs, uint) WRITER(parents, uint)
    const uint stretches_in_row = (columns + WORD_BITS - 1) / WORD_BITS;
    EACH_JOB(job, planes * rows * stretches_in_row) {
        uint line = (uint)job / stretches_in_row, row = line % rows;
        uint column = ((uint)job - line * stretches_in_row) * WORD_BITS;
        uint within = bits_through(min(columns - column, (uint)WORD_BITS) - 1);
        stretch_t own = stretch_at(words, earlier_runs, line * columns + column, column, within);
        if ((own.set | own.follows_set) == 0) continue;

        // The row above, and then the three nearest rows of the plane before.
        NO_UNROLL for (uint which = 0; which < (line < rows ? 1 : 4); which++) {
            uint planes_back = which > 0, other_row = row + (which == 0 ? 0 : which - 1) - 1;
            uint differing_axes = planes_back + (other_row != row);
            if (other_row >= rows || differing_axes > connectivity) continue;
            uint other_line = line - row + other_row - planes_back * rows;
            stretch_t other =
                stretch_at(words, earlier_runs, other_line * columns + column, column, within);

            // Two runs that touch do so where the later one starts.
            uint diagonals = differing_axes < connectivity ? ~0u : 0;
            uint contacts = (own.starts & (other.set | (other.follows_set & diagonals))) |
                            (other.starts & (own.set | (own.follows_set & diagonals)));
            for (; contacts != 0; contacts &= contacts - 1) {
                uint bit = lowest_bit(contacts);
                join(parents, run_at(own, bit), run_at(other, bit));
            }
        }
    }
}

// Makes each run's root its parent, and marks the roots with 1.
KERNEL label_flatten(uint run_count WRITES(parents) WRITES(is_root)) {
    WRITER(parents, uint) WRITER(is_root, uint)
    EACH_JOB(run, run_count) {
        uint root = root_of(parents, run);
        if (parent_of(parents, run) != root) atomic_min(parents + run, root);
        is_root[run] = root == run && run != 0;
    }
}

// Writes the labels, four at a time. `numbers` has the label of each root. `labels` is aligned.
KERNEL label_paint(uint len READS(words) READS(earlier_runs) READS(roots) READS(numbers)
                   WRITES(labels)) {
    READER(words, uint2) READER(earlier_runs, uint) READER(roots, uint) READER(numbers, uint)
    WRITER(labels, uint)
    EACH_JOB(quad, (len + 3) / 4) {
        uint first = quad * 4, shift = first % WORD_BITS, own[4] = {0, 0, 0, 0};
        uint2 word = words[first / WORD_BITS];
        if (word.x >> shift & 15) {
            uint earlier = earlier_runs[first / WORD_BITS];
            UNROLL for (uint k = 0; k < 4; k++) {
                uint run = earlier + popcount(word.y & bits_through(shift + k));
                own[k] = numbers[roots[run * (word.x >> (shift + k) & 1)]];
            }
        }
        if (first + 4 <= len) {
            ((global uint4 *)labels)[quad] = (uint4)(own[0], own[1], own[2], own[3]);
        } else {
            UNROLL for (uint k = 0; k < 3; k++) {
                if (first + k < len) labels[first + k] = own[k];
            }
        }
    }
}
