#include "blocks/counts.cl"
#include "blocks/tile.cl"

#if WEIGHTED
#define HELD_AMOUNT() in1_tile[k]
#else
#define HELD_AMOUNT() 1
#endif

// Runs the statement with the `bin` and the `amount` of each of this work-item's elements in the
// tile at `start`. Only the array's last tile needs to ask which elements there are.
#define FOR_EACH_BIN(statement)                                           \
    if (len - start >= TILE) {                                            \
        const uint count = TILE;                                          \
        LOAD_INPUTS()                                                     \
        UNROLL for (uint k = 0; k < ITEMS; k++) {                         \
            uint bin = CALL_SNIPPET();                                    \
            tally_t amount = HELD_AMOUNT();                               \
            if (bin < bins) statement;                                    \
        }                                                                 \
    } else {                                                              \
        NO_UNROLL for (ulong at = start + ITEM; at < len; at += GROUP) {  \
            uint bin = STORED_BIN();                                      \
            tally_t amount = STORED_AMOUNT();                             \
            if (bin < bins) statement;                                    \
        }                                                                 \
    }

// What a work-item has gathered for one bin since it last met another.
typedef struct {
    uint bin;
    tally_t amount;
} streak_t;

// Adds the element to the streak. If it is of another bin, `statement` first settles the streak.
#define EXTEND_STREAK(statement)             \
    {                                        \
        if (bin != streak.bin) {             \
            if (streak.amount != 0) statement;\
            streak.bin = bin;                \
            streak.amount = 0;               \
        }                                    \
        streak.amount += amount;             \
    }

// Adds to `totals`, for at most LOCAL_BINS bins.
KERNEL tally_all_bins(HISTOGRAM_PARAMETERS) {
    SNIPPET_POINTERS
    WRITER(totals, total_t)
    local tally_t tallies[LOCAL_BINS];

    // Spare room holds copies of each bin, so that neighbours with one value do not collide.
    uint copies = 1u << (31 - clz(min(LOCAL_BINS / bins, 32u)));
    uint own_copy = ITEM & (copies - 1);
    for (uint tally = ITEM; tally < bins * copies; tally += GROUP) tallies[tally] = 0;
    SYNC_GROUP();

#if WEIGHTED
    // Colliding weights are added one by one, so streaks are worth their cost.
#define SETTLE_IN_COPY() add_to_tally(&tallies[streak.bin * copies + own_copy], streak.amount)
    streak_t streak = {0, 0};
    for (ulong start = run_start(run); start < run_end(run, len); start += TILE)
        FOR_EACH_BIN(EXTEND_STREAK(SETTLE_IN_COPY()))
    SETTLE_IN_COPY();
#else
    for (ulong start = run_start(run); start < run_end(run, len); start += TILE)
        FOR_EACH_BIN(atomic_inc(&tallies[bin * copies + own_copy]))
#endif
    SYNC_GROUP();

    // Starting at its own copy keeps a work-item out of its neighbours' memory banks.
    for (uint bin = ITEM; bin < bins; bin += GROUP) {
        tally_t sum = 0;
        for (uint copy = 0; copy < copies; copy++) sum += tallies[bin * copies + (copy ^ own_copy)];
        if (sum != 0) add_to_total(&totals[bin], sum);
    }
}

#define SLOTS (TILE < LOCAL_BINS ? (TILE + 1) / 2 : (LOCAL_BINS + 1) / 2)

// Tallies for the bins that came first. A bin that many elements share is likely to be among them.
typedef struct {
    tally_t tally[SLOTS];
    uint bin[SLOTS];
} slots_t;

INLINE void settle(streak_t streak, local slots_t *slots, global total_t *totals) {
    uint slot = slot_of(streak.bin, SLOTS);
    uint owner = atomic_cmpxchg(&slots->bin[slot], NO_BIN, streak.bin);
    if (owner == NO_BIN || owner == streak.bin)
        add_to_tally(&slots->tally[slot], streak.amount);
    else
        add_to_total(&totals[streak.bin], streak.amount);
}

// Adds to `totals`, for any number of bins. Atomics on one total wait for each other, so streaks
// and slots see to it that a busy bin gets about one for each tile.
KERNEL tally_busy_bins(HISTOGRAM_PARAMETERS) {
    SNIPPET_POINTERS
    WRITER(totals, total_t)
    local slots_t slots;
    for (uint slot = ITEM; slot < SLOTS; slot += GROUP) {
        slots.bin[slot] = NO_BIN;
        slots.tally[slot] = 0;
    }

    for (ulong start = run_start(run); start < run_end(run, len); start += TILE) {
        // Phase 1: tally the tile.
        SYNC_GROUP();
        streak_t streak = {0, 0};
        FOR_EACH_BIN(EXTEND_STREAK(settle(streak, &slots, totals)))
        if (streak.amount != 0) settle(streak, &slots, totals);
        SYNC_GROUP();

        // Phase 2: empty the slots, since other bins may be busy in the next tile.
        for (uint slot = ITEM; slot < SLOTS; slot += GROUP) {
            if (slots.bin[slot] != NO_BIN)
                add_to_total(&totals[slots.bin[slot]], slots.tally[slot]);
            slots.bin[slot] = NO_BIN;
            slots.tally[slot] = 0;
        }
    }
}
