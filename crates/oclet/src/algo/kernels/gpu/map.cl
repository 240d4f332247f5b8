#include "blocks/tile.cl"

// Runs the snippet at each position. A work-item loads all it needs before it stores anything.
KERNEL map(ulong len, ulong run SNIPPET_PARAMETERS) {
    SNIPPET_POINTERS
    for (ulong start = run_start(run); start < run_end(run, len); start += TILE) {
        uint count = tile_len(start, len);
        LOAD_INPUTS()
        OUTPUTS(DECLARE_TILE)
        UPDATES(LOAD_TILE)
        UNROLL for (uint k = 0; k < ITEMS; k++)
            if (holds(k, count)) CALL_SNIPPET();
        OUTPUTS(STORE_TILE)
    }
}
