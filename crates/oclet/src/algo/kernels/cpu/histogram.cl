#include "blocks/counts.cl"
#include "blocks/element.cl"

// Runs the statement with the `bin` of each element of the group's run that has one.
#define FOR_EACH_BIN(statement)                                                \
    for (ulong at = run_start(run), end = run_end(run, len); at < end; at++) { \
        ulong bin = CALL_SNIPPET();                                            \
        if (bin < bins) statement;                                             \
    }

// Adds to `counts`, for at most LOCAL_BINS bins.
KERNEL count_locally(HISTOGRAM_PARAMETERS) {
    SNIPPET_POINTERS
    WRITER(counts, uint)
    local uint tallies[LOCAL_BINS];
    for (uint bin = 0; bin < bins; bin++) tallies[bin] = 0;
    FOR_EACH_BIN(tallies[bin]++)
    for (uint bin = 0; bin < bins; bin++)
        if (tallies[bin]) add_to_count(counts, bin, tallies[bin]);
}

// Adds to `counts`, for any number of bins.
KERNEL count_globally(HISTOGRAM_PARAMETERS) {
    SNIPPET_POINTERS
    WRITER(counts, uint)
    FOR_EACH_BIN(add_to_count(counts, bin, 1))
}
