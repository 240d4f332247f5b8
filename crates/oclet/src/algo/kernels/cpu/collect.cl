#include "blocks/collected.cl"
#include "blocks/element.cl"

// Short enough to be read again from the nearest cache.
#define CHUNK 1024

// Counts a chunk in a loop that can be vectorised, and goes through it again if it has something.
KERNEL collect(COLLECT_PARAMETERS) {
    COLLECT_POINTERS
    for (ulong start = run_start(run); start < run_end(run, len); start += CHUNK) {
        ulong end = min(start + CHUNK, run_end(run, len));
        uint kept = 0;
        for (ulong at = start; at < end; at++) kept += CALL_SNIPPET();
        if (kept == 0) continue;

        uint place = atomic_add(filled, kept);
        for (ulong at = start; at < end; at++) {
            if (CALL_SNIPPET()) {
                PUT(place, in0[at], at)
                place++;
            }
        }
    }
}
