#include "blocks/digits.cl"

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

    for (ulong at = run_start(run), end = run_end(run, len); at < end; at++) {
        key_t key = keys_in[at];
        value_t place = next[digit_of(ENCODE(key), shift)]++;
        keys_out[place] = key;
#ifdef PAYLOAD_WORD
        payloads_out[place] = payloads_in[at];
#endif
    }
}
