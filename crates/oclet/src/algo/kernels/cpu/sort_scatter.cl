#include "blocks/digits.cl"

#ifdef PAYLOAD_WORD
#define WITH_PAYLOAD(statement) statement
#else
#define WITH_PAYLOAD(statement)
#endif

// Sends the first `count` keys of a digit's batch to their places.
#define SEND_BATCH(digit, count)                                            \
    for (ulong k = 0, place = next[digit]; k < (count); k++) {              \
        keys_out[place + k] = batched_keys[digit][k];                       \
        WITH_PAYLOAD(payloads_out[place + k] = batched_payloads[digit][k]); \
    }

// Asks for the cache lines that a batch will be written to.
#define PREFETCH_BATCH(start) PREFETCH_BYTES(start, BATCH * sizeof *(start), true)

// One pass of the radix sort: moves each group's run into the order of the digit.
// counts[digit][run] is the place in the output of the run's first key with that digit.
KERNEL scatter_by_digit(PASS_PARAMETERS READS(keys_in) WRITES(keys_out) PAYLOAD_PARAMETERS) {
    READER(counts, value_t)
    READER(keys_in, key_t)
    WRITER(keys_out, key_t)
    PAYLOAD_POINTERS
    value_t next[DIGITS];
    for (uint digit = 0; digit < DIGITS; digit++)
        next[digit] = counts[(ulong)digit * GROUP_COUNT + GROUP_ID];
    ulong at = run_start(run), end = run_end(run, len);

#if BATCH
    // Keys leave in batches of one digit. One by one, evenly spread keys take five times as long:
    // their places are a power of two apart, and evict each other from the cache.
    local key_t batched_keys[DIGITS][BATCH];
    WITH_PAYLOAD(local payload_t batched_payloads[DIGITS][BATCH]);
    uint batched[DIGITS] = {0};
    for (; at < end; at++) {
        key_t key = keys_in[at];
        uint digit = digit_of(ENCODE(key), shift), slot = batched[digit];
        batched_keys[digit][slot] = key;
        WITH_PAYLOAD(batched_payloads[digit][slot] = payloads_in[at]);
        batched[digit] = (slot + 1) % BATCH;
        if (slot == BATCH - 1) {
            SEND_BATCH(digit, BATCH)
            next[digit] += BATCH;
            PREFETCH_BATCH(keys_out + next[digit]);
            WITH_PAYLOAD(PREFETCH_BATCH(payloads_out + next[digit]));
        }
    }
    for (uint digit = 0; digit < DIGITS; digit++) SEND_BATCH(digit, batched[digit])
#else
    for (; at < end; at++) {
        key_t key = keys_in[at];
        value_t place = next[digit_of(ENCODE(key), shift)]++;
        keys_out[place] = key;
        WITH_PAYLOAD(payloads_out[place] = payloads_in[at]);
    }
#endif
}
