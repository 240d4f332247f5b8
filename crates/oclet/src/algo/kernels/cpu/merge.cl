#include "blocks/merge_split.cl"

// Makes the group's run of the output.
KERNEL merge(MERGE_PARAMETERS) {
    MERGE_POINTERS
    ulong second_len = len - first_len, at = run_start(run), end = run_end(run, len);
    ulong in_first = split_arrays(first, first_len, second, second_len, at);
    ulong in_second = at - in_first;

    // While both inputs last, no branch depends on the keys.
    for (; at < end && in_first < first_len && in_second < second_len; at++) {
        key_t left = first[in_first], right = second[in_second];
        bool takes_second = IS_LESS(right, left);
        output[at] = takes_second ? right : left;
#ifdef payload_t
        payloads[at] = *(takes_second ? second_payloads + in_second : first_payloads + in_first);
#endif
        in_first += !takes_second;
        in_second += takes_second;
    }

    bool is_first_left = in_first < first_len;
    for (ulong from = is_first_left ? in_first : in_second; at < end; at++, from++) {
        output[at] = (is_first_left ? first : second)[from];
#ifdef payload_t
        payloads[at] = (is_first_left ? first_payloads : second_payloads)[from];
#endif
    }
}
