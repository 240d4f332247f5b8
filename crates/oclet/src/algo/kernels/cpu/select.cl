#include "blocks/partials.cl"
#include "blocks/reduce_elements.cl"

// Copies the elements of in0 for which the snippet gives 1 to the front of `output`, in order.
// With PARTITION the others follow, in order too. value_t counts elements.
KERNEL compact(CARRY_PARAMETERS WRITES(kept_count) WRITES(output) SNIPPET_PARAMETERS) {
    SNIPPET_POINTERS
    READER(carries, value_t)
    WRITER(kept_count, ulong)
    WRITER(output, element_t)
    ulong at = run_start(run), end = run_end(run, len), next_kept = carries[GROUP_ID];

    // Neither loop branches on the verdict, which a processor could not predict.
#if PARTITION
    for (ulong kept_in_all = carries[GROUP_COUNT]; at < end; at++) {
        uint verdict = CALL_SNIPPET();
        ulong next_other = kept_in_all + at - next_kept;
        output[next_other ^ ((next_other ^ next_kept) & -(ulong)verdict)] = in0[at];
        next_kept += verdict;
    }
#else
    // The next element to keep overwrites the others, and the loop ends with the last of those.
    for (ulong kept_end = carries[GROUP_ID + 1]; next_kept < kept_end && at < end; at++) {
        output[next_kept] = in0[at];
        next_kept += CALL_SNIPPET();
    }
#endif
    if (GROUP_ID == 0) *kept_count = carries[GROUP_COUNT];
}
