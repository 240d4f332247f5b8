// What the reductions of GPUs and CPUs share. The first KEPT axes are kept, and the others are
// reduced. The host (source.rs) has defined:
//
//   TOTALS(X)      X(n) for each step that is a reduction
//   RESULT_PLACE   the place of a position's result
//   FINISH         the steps that write the results at the place `result`, from `totals complete`

// Whether the elements of a packet go to different results.
#define ACROSS (PACK_AXIS < KEPT)

// A pass has `kept` blocks of results, each over `reduced` blocks of positions. A team takes `width`
// blocks of results, and each of its groups `run` blocks of positions: one split. `teams` and
// `inner` are divisors. Unless the pass `is_last`, it leaves `partials[split][results]`.
#define TEAM_PARAMETERS                                                                \
    ulong kept, ulong reduced, ulong results, ulong run, ulong width, ulong lane_bits, \
        ulong is_last, ulong inner, ulong teams
#define LAST_PARAMETERS INPUT_PARAMETERS OUTPUT_PARAMETERS WRITES(partials)

#define DECLARE_TOTAL(n) total##n of##n;
typedef struct {
    TOTALS(DECLARE_TOTAL)
} totals;

#define EMPTY_TOTAL(n) all.of##n = empty##n();
INLINE totals no_totals(void) {
    totals all;
    TOTALS(EMPTY_TOTAL)
    return all;
}

#define MERGE_TOTAL(n) a.of##n = merge##n(a.of##n, b.of##n);
INLINE totals merge_totals(totals a, totals b) {
    TOTALS(MERGE_TOTAL)
    return a;
}

// Adds a block to `totals running[PACK]`. Its rows are summed first, which keeps the chains short.
#define ACCUMULATE(n, rows, pack, value, place)                                     \
    total##n part##n[pack];                                                         \
    EACH(1, pack) part##n[k] = single##n(value, place);                             \
    UNROLL for (int r = 1; r < rows; r++) if (is_inside[r])                         \
        EACH_IN_PACKET(pack) part##n[k] = add##n(part##n[k], value, place, r + 1);  \
    EACH_IN_PACKET(pack) {                                                          \
        int slot = CPU ? lane + k : k;                                              \
        running[slot].of##n = merge##n(running[slot].of##n, part##n[k]);            \
    }

// Merges the totals of a packet into its first, pair by pair.
INLINE void merge_packet(totals *running) {
    UNROLL for (int distance = PACK / 2; distance > 0; distance /= 2)
        UNROLL for (int k = 0; k < PACK / 2; k++)
            if (k < distance) running[k] = merge_totals(running[k], running[k + distance]);
}

#define DELIVER(all, place)                                             \
    {                                                                   \
        const totals complete = all;                                    \
        const position_t result = place;                                \
        if (is_last) {                                                  \
            FINISH                                                      \
        } else {                                                        \
            partials[split * (position_t)results + result] = complete;  \
        }                                                               \
    }

// Delivers the totals of element `lane` of a block of results.
#define DELIVER_LANE(all, block, lane)                                             \
    {                                                                              \
        position_t at[1][RANK];                                                    \
        EACH_AXIS at[0][axis] = axis < KEPT ? block[axis] : 0;                     \
        at[0][PACK_AXIS] *= PACK;                                                  \
        DELIVER(all, RESULT_PLACE(0, lane))                                        \
    }
