// Gives each tile the total of all tiles before it, within one launch (decoupled look-back).
//
// The usual scheme combines whatever happens to be ready, so floating-point results vary from run
// to run. Here the grouping is fixed. Tiles form batches of 32. Within a batch, totals are
// combined by a warp scan. Across batches they are combined strictly from left to right, so it
// makes no difference from which finished batch a tile picks up the chain.
//
// A group only ever waits for groups with lower ids, which NVIDIA's hardware starts first.
//
// There is one record per tile, then one per batch. Each 32-bit word of a record is stored with a
// tag in one 64-bit access, so no fence is needed. The tag holds the launch's epoch and a state.
#pragma once
#include "warp.cl"

#define BATCH WARP
#define PAUSE_NS 100

enum { EMPTY, OWN_TOTAL, RUNNING_TOTAL, STATES = 4 };

typedef struct {
    value_t earlier_batches, earlier_tiles, batch_total;
} look_back_space;

typedef struct {
    volatile global ulong *records;
    uint first_tag;
    local look_back_space *found;
} look_back;

// Declares the state, in a kernel that has CARRY_PARAMETERS.
#define LOOK_BACK_STATE(name)           \
    WRITER(carries, ulong)              \
    local look_back_space name##_space; \
    look_back name = {carries, epoch * STATES, &name##_space};

INLINE void publish(look_back self, uint record, uint state, value_t value) {
    value_words words = {{0}};
    words.value = value;
    UNROLL for (uint w = 0; w < WORDS; w++)
        self.records[(ulong)record * WORDS + w] = upsample(self.first_tag + state, words.word[w]);
}

// Reads a record and returns its state. One that is half written or out of date counts as empty.
INLINE uint peek(look_back self, uint record, value_t *value) {
    ulong stored[WORDS];
    UNROLL for (uint w = 0; w < WORDS; w++) stored[w] = self.records[(ulong)record * WORDS + w];
    value_words words;
    uint tag = stored[0] >> 32;
    UNROLL for (uint w = 0; w < WORDS; w++) {
        words.word[w] = (uint)stored[w];
        if (stored[w] >> 32 != tag) tag = 0;
    }
    *value = words.value;
    return tag > self.first_tag ? tag - self.first_tag : EMPTY;
}

// Leaves the memory system to the groups that are being waited for.
INLINE void back_off(void) { __asm__ volatile("nanosleep.u32 %0;" ::"r"(PAUSE_NS)); }

INLINE uint batch_record(uint batch) { return GROUP_COUNT + batch; }

// Run by one warp: lane l fetches the total of the batch's l-th tile.
INLINE void look_within_batch(value_t total, look_back self) {
    uint place = GROUP_ID % BATCH, record = GROUP_ID - place + LANE;
    value_t value = LANE == place ? total : identity();
    if (LANE == place) publish(self, record, OWN_TOTAL, total);
    while (ballot(LANE < place && peek(self, record, &value) == EMPTY)) back_off();

    value = warp_inclusive_scan(value);
    if (LANE == (place + BATCH - 1) % BATCH) self.found->earlier_tiles = place ? value : identity();
    if (LANE == BATCH - 1 && place == BATCH - 1) {
        publish(self, batch_record(GROUP_ID / BATCH), OWN_TOTAL, value);
        self.found->batch_total = value;
    }
}

// Run by one warp: lane l watches the batch l + 1 places back.
INLINE void look_across_batches(look_back self) {
    uint batch = GROUP_ID / BATCH;
    value_t value = identity();
    uint state = LANE < batch ? EMPTY : RUNNING_TOTAL;

    // Wait for a running total with no gap between it and this batch.
    uint nearest;
    for (;;) {
        if (state != RUNNING_TOTAL) state = peek(self, batch_record(batch - 1 - LANE), &value);
        uint running = ballot(state == RUNNING_TOTAL);
        uint nearer = ~running & (running - 1);
        nearest = popcount(nearer);
        if (running && !(ballot(state == EMPTY) & nearer)) break;
        back_off();
    }

    value_t before = value_of_lane(value, nearest);
    while (nearest--) before = combine(before, value_of_lane(value, nearest));
    if (LANE == 0) self.found->earlier_batches = before;
}

// Takes this tile's total. Two warps do the looking, while the others go on to the next barrier.
INLINE void start_look_back(value_t total, look_back self) {
    if (WARP_ID == 0) look_within_batch(total, self);
    if (WARP_ID == 1) look_across_batches(self);
}

// After a barrier, returns the total of all earlier tiles.
INLINE value_t finish_look_back(look_back self) {
    if (ITEM == 0 && GROUP_ID % BATCH == BATCH - 1)
        publish(self, batch_record(GROUP_ID / BATCH), RUNNING_TOTAL,
                combine(self.found->earlier_batches, self.found->batch_total));
    return combine(self.found->earlier_batches, self.found->earlier_tiles);
}
