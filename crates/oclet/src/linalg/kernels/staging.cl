// Brings one operand from global to local memory, a step at a time. tiled.cl includes it for A and
// for B, with MINE and MY to make their names.
//
// A step is requested, and later delivered. In between it is in registers, or with ASYNC it travels
// by itself. The "fast" axis is the one along which the operand's elements are nearest.

#define FAST_LEN (MY(ALONG_K) ? DEPTH : MY(SIZE))
#define SLOW_LEN (MY(ALONG_K) ? MY(SIZE) : DEPTH)

// A transposing store stays clear of bank conflicts if a row of work-items spans 8 elements.
#define WANTED_ITEMS (TRANSPOSES(MY(ALONG_K)) ? GREATER(8 / MY(PACK), 1) : 32)
#define FAST_ITEMS GREATER(LESSER(FAST_LEN / MY(PACK), WANTED_ITEMS), GROUP / SLOW_LEN)
#define SLOW_ITEMS (GROUP / FAST_ITEMS)
#define FAST_TURNS (FAST_LEN / MY(PACK) / FAST_ITEMS)
#define TURNS (FAST_TURNS * (SLOW_LEN / SLOW_ITEMS))

// Where the work-item's first pack lies in a step, and how far from there that of a later turn does.
#define FAST_START (int)(ITEM % FAST_ITEMS * MY(PACK))
#define SLOW_START (int)(ITEM / FAST_ITEMS % SLOW_ITEMS)
#define FAST_SHIFT(turn) ((turn) % FAST_TURNS * FAST_ITEMS * MY(PACK))
#define SLOW_SHIFT(turn) ((turn) / FAST_TURNS * SLOW_ITEMS)
#define OUTER_START (MY(ALONG_K) ? SLOW_START : FAST_START)
#define K_START (MY(ALONG_K) ? FAST_START : SLOW_START)
#define OUTER_SHIFT(turn) (MY(ALONG_K) ? SLOW_SHIFT(turn) : FAST_SHIFT(turn))
#define K_SHIFT(turn) (MY(ALONG_K) ? FAST_SHIFT(turn) : SLOW_SHIFT(turn))
#define PLACE_OF(turn) \
    PLACE(MY(SIZE), MY(ALONG_K), OUTER_START + OUTER_SHIFT(turn), K_START + K_SHIFT(turn))

// How many steps are under way while one is multiplied.
enum { MY(LEAD) = MY(ASYNC) ? STAGES - 1 : 1 };

typedef struct {
    // The work-item's first pack of the next step.
    global const element_t *next;
    long outer_stride, k_stride;
    // The largest shift along the outer axis that stays within the operand. It may be negative.
    int last_shift;
    MINE(pack) held[TURNS];
} MINE(feed);

INLINE void MINE(start)(MINE(feed) *feed, global const element_t *corner, long outer_stride,
                        long k_stride, long outer_len) {
    feed->next = corner + OUTER_START * outer_stride + K_START * k_stride;
    feed->outer_stride = outer_stride;
    feed->k_stride = k_stride;
    feed->last_shift = min(outer_len, (long)MY(SIZE)) - (MY(ALONG_K) ? 1 : MY(PACK)) - OUTER_START;
}

// Past the end of a short operand its last elements are repeated. Their sums are never stored.
INLINE global const element_t *MINE(source)(const MINE(feed) *feed, int turn) {
    int shift = MY(SHORT) ? min(OUTER_SHIFT(turn), feed->last_shift) : OUTER_SHIFT(turn);
    return feed->next + shift * feed->outer_stride + K_SHIFT(turn) * feed->k_stride;
}

INLINE void MINE(store_held)(const MINE(feed) *feed, local staged_t *stage) {
    UNROLL for (int turn = 0; turn < TURNS; turn++) {
        local staged_t *place = stage + PLACE_OF(turn);
        if (TRANSPOSES(MY(ALONG_K)) | (sizeof(staged_t) != sizeof(element_t))) {
            int gap = PLACE(MY(SIZE), MY(ALONG_K), !MY(ALONG_K), MY(ALONG_K));
            UNROLL for (int i = 0; i < MY(PACK); i++)
                place[i * gap] = TO_STAGED(feed->held[turn].at[i]);
        } else {
            *(local MY(WIDE) *)place = feed->held[turn].wide;
        }
    }
}

// Stages the last step of `k` elements at once, with zeros past its end.
INLINE void MINE(stage_end)(MINE(feed) *feed, local staged_t *stage, long k) {
    long first = (k - 1) / DEPTH * DEPTH;
    UNROLL for (int turn = 0; turn < TURNS; turn++) {
        feed->held[turn].wide = 0;
        if (K_START + K_SHIFT(turn) < (int)(k - first))
            feed->held[turn].wide =
                *(global const MY(WIDE) *)(MINE(source)(feed, turn) + first * feed->k_stride);
    }
    MINE(store_held)(feed, stage);
}

INLINE void MINE(request)(MINE(feed) *feed, local staged_t *stage) {
    UNROLL for (int turn = 0; turn < TURNS; turn++) {
        global const element_t *source = MINE(source)(feed, turn);
#if MY(ASYNC)
        uint place = (uint)(ulong)stage + PLACE_OF(turn) * (uint)sizeof(staged_t);
        // Only 16 bytes can go past the L1 cache. The tensor cores are a fifth slower if they do.
        if (sizeof(MY(WIDE)) == (TENSOR ? 0 : 16))
            __asm__ volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;"
                             ::"r"(place), "l"((ulong)source));
        else
            __asm__ volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], %2;"
                             ::"r"(place), "l"((ulong)source), "n"(sizeof(MY(WIDE))));
#else
        feed->held[turn].wide = *(global const MY(WIDE) *)source;
#endif
    }
    feed->next += DEPTH * feed->k_stride;
}

INLINE void MINE(deliver)(const MINE(feed) *feed, local staged_t *stage) {
    if (!MY(ASYNC)) MINE(store_held)(feed, stage);
}
