#include "blocks/digits.cl"

// Consecutive keys use different copies of the counters, so equal digits do not wait in line.
#define COPIES 4

// Counts the digits of each group's run of keys (in0) into counts[digit][run].
KERNEL count_digits(PASS_PARAMETERS SNIPPET_PARAMETERS) {
    SNIPPET_POINTERS
    WRITER(counts, value_t)
    uint counters[COPIES][DIGITS] = {{0}};

    ulong at = run_start(run), end = run_end(run, len);
    for (; at + COPIES <= end; at += COPIES)
        UNROLL for (uint copy = 0; copy < COPIES; copy++)
            counters[copy][digit_of(ENCODE(in0[at + copy]), shift)]++;
    for (; at < end; at++) counters[0][digit_of(ENCODE(in0[at]), shift)]++;

    for (uint digit = 0; digit < DIGITS; digit++) {
        uint total = 0;
        UNROLL for (uint copy = 0; copy < COPIES; copy++) total += counters[copy][digit];
        counts[(ulong)digit * GROUP_COUNT + GROUP_ID] = total;
    }
}
