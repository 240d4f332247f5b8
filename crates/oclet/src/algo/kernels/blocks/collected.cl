// A collection copies the keys (in0) for which the snippet gives 1, in no order, and if asked their
// positions. `filled` starts as 0 and hands out places, of which there are `room`.
#pragma once

#define COLLECT_PARAMETERS                                                             \
    ulong len, ulong run, uint room, uint with_positions WRITES(filled) WRITES(keys)   \
        WRITES(positions) SNIPPET_PARAMETERS
#define COLLECT_POINTERS \
    SNIPPET_POINTERS WRITER(filled, uint) WRITER(keys, key_t) WRITER(positions, index_t)

#define PUT(place, key, position)                            \
    if ((place) < room) {                                    \
        keys[place] = key;                                   \
        if (with_positions) positions[place] = position;     \
    }
