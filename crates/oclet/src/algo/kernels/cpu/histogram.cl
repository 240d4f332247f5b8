#include "blocks/counts.cl"

// Runs the statement with the `bin` and the `amount` of each element of the group's run.
#define FOR_EACH_BIN(statement)                                                \
    for (ulong at = run_start(run), end = run_end(run, len); at < end; at++) { \
        uint bin = STORED_BIN();                                               \
        tally_t amount = STORED_AMOUNT();                                      \
        if (bin < bins) statement;                                             \
    }

// As many tallies as stay in a core's nearest cache.
#define NEAR_TALLIES (LOCAL_BINS < 4096 ? LOCAL_BINS : 4096)

// Adds to `totals`, for at most LOCAL_BINS bins.
KERNEL tally_all_bins(HISTOGRAM_PARAMETERS) {
    SNIPPET_POINTERS
    WRITER(totals, total_t)
    local tally_t tallies[LOCAL_BINS];
    // Consecutive elements use different copies of a bin, so equal values do not wait in line.
    uint copies = bins <= NEAR_TALLIES / 4 ? 4 : 1;
    for (uint tally = 0; tally < bins * copies; tally++) tallies[tally] = 0;
    FOR_EACH_BIN(tallies[bin * copies + ((uint)at & (copies - 1))] += amount)
    for (uint bin = 0; bin < bins; bin++) {
        tally_t sum = 0;
        for (uint copy = 0; copy < copies; copy++) sum += tallies[bin * copies + copy];
        if (sum != 0) add_to_total(&totals[bin], sum);
    }
}

#define SLOTS ((NEAR_TALLIES + 1) / 2)

// Tallies for the bins that came last.
typedef struct {
    tally_t tally[SLOTS];
    uint bin[SLOTS];
} slots_t;

INLINE void empty_slot(uint slot, local slots_t *slots, global total_t *totals) {
    if (slots->bin[slot] != NO_BIN) add_to_total(&totals[slots->bin[slot]], slots->tally[slot]);
    slots->tally[slot] = 0;
}

INLINE void add_to_slot(uint bin, tally_t amount, local slots_t *slots, global total_t *totals) {
    uint slot = slot_of(bin, SLOTS);
    if (slots->bin[slot] != bin) {
        empty_slot(slot, slots, totals);
        slots->bin[slot] = bin;
    }
    slots->tally[slot] += amount;
}

// Adds to `totals`, for any number of bins. The slots keep cores from fighting over a busy total.
KERNEL tally_busy_bins(HISTOGRAM_PARAMETERS) {
    SNIPPET_POINTERS
    WRITER(totals, total_t)
    local slots_t slots;
    for (uint slot = 0; slot < SLOTS; slot++) slots.bin[slot] = NO_BIN;
    FOR_EACH_BIN(add_to_slot(bin, amount, &slots, totals))
    for (uint slot = 0; slot < SLOTS; slot++) empty_slot(slot, &slots, totals);
}
