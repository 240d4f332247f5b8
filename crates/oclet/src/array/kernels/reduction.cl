// What the reductions of GPUs and CPUs share. The first KEPT axes are kept, and the others are
// reduced. The host (source.rs) has defined:
//
//   TOTALS(X)      X(n) for each step that is a reduction
//   RESULT_PLACE   the place of a position's result
//   FINISH         the steps that write the results at the place `result`, from `totals complete`

// Whether the elements of a packet go to different results.
#define ACROSS (PACK_AXIS < KEPT)

// A pass has `kept` blocks of results, each over `reduced` blocks of positions. A team takes
// `width` blocks of results, and each of its groups `run` blocks of positions: one split. `teams`
// and `inner` are divisors. Unless the pass `is_last`, it leaves `partials[split][results]`.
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

// A work-item's running totals: one for each element of a packet.
#define DECLARE_BANK(n) bank##n of##n;
typedef struct {
    TOTALS(DECLARE_BANK)
} banks;

#define CLEAR_BANK(n) EACH_IN_PACKET(PACK) deposit##n(&running->of##n, k, empty##n());
INLINE void clear_banks(banks *running) { TOTALS(CLEAR_BANK) }

#define WITHDRAW_TOTAL(n) all.of##n = withdraw##n(&running->of##n, k);
INLINE totals totals_at(banks *running, int k) {
    totals all;
    TOTALS(WITHDRAW_TOTAL)
    return all;
}

// Adds a block to `banks *running`. Its rows are summed first, which keeps the chains short.
#define ACCUMULATE(n, rows, pack, value, place)                                    \
    total##n part##n[pack];                                                        \
    EACH(1, pack) part##n[k] = single##n(value, place);                            \
    UNROLL for (int r = 1; r < rows; r++) if (is_inside[r])                        \
        EACH_IN_PACKET(pack) part##n[k] = add##n(part##n[k], value, place, r + 1); \
    EACH_IN_PACKET(pack) {                                                         \
        int slot = CPU ? lane + k : k;                                             \
        total##n before = withdraw##n(&running->of##n, slot);                      \
        deposit##n(&running->of##n, slot, merge##n(before, part##n[k]));           \
    }

// The totals of a whole packet, merged pair by pair.
INLINE totals merge_packet(banks *running) {
    totals all[PACK];
    EACH_IN_PACKET(PACK) all[k] = totals_at(running, k);
    UNROLL for (int distance = PACK / 2; distance > 0; distance /= 2)
        UNROLL for (int k = 0; k < PACK / 2; k++)
            if (k < distance) all[k] = merge_totals(all[k], all[k + distance]);
    return all[0];
}

#define DELIVER(all, place)                                            \
    {                                                                  \
        const totals complete = all;                                   \
        const position_t result = place;                               \
        if (is_last) {                                                 \
            FINISH                                                     \
        } else {                                                       \
            partials[split * (position_t)results + result] = complete; \
        }                                                              \
    }

// Delivers the totals of element `lane` of a block of results.
#define DELIVER_LANE(all, block, lane)                         \
    {                                                          \
        position_t at[1][RANK];                                \
        EACH_AXIS at[0][axis] = axis < KEPT ? block[axis] : 0; \
        at[0][PACK_AXIS] *= PACK;                              \
        DELIVER(all, RESULT_PLACE(0, lane))                    \
    }
