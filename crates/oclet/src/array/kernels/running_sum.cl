// The running sum along the middle axis of `[outer, len, inner]`, from `input`, or in place if that
// is null. A group takes one chunk of `depth` x `width` lines, and `strips` groups lie side
// by side. With `only_sums` it writes the sum of each line's chunk to
// `sums[outer][chunks][inner]`. Otherwise it writes `output`, and starts from the element of `sums`
// before its own. An `offset_t` holds the place of any element.
#define PARAMETERS                                                                          \
    ulong outer, ulong len, ulong inner, ulong depth, ulong span, ulong width, ulong chunk, \
        ulong chunks, ulong strips, ulong only_sums READS(input) WRITES(output) WRITES(sums)

#define FIND_SHARE                                                                                 \
    WRITER(output, element_t)                                                                      \
    WRITER(sums, element_t)                                                                        \
    global const element_t *from =                                                                 \
        input_base ? (global const element_t *)(input_base + input_offset) : output;               \
    const uint layer = GROUP_ID / (uint)strips;                                                    \
    const ulong own_chunk = layer % (uint)chunks, first_outer = layer / (uint)chunks * depth;      \
    const ulong first_inner = GROUP_ID % (uint)strips * width;                                     \
    const ulong start = own_chunk * chunk, end = min(start + chunk, len);                          \
    const int planes = min(depth, outer - first_outer), columns = min(width, inner - first_inner); \
    const bool has_carry = own_chunk > 0 && !only_sums;

#define SUM_PLACE(plane, column) \
    (((first_outer + (plane)) * chunks + own_chunk) * inner + first_inner + (column))

#if CPU

KERNEL array_cumsum(PARAMETERS) {
    FIND_SHARE
    for (int plane = 0; plane < planes; plane++) {
        // A chunk is summed from zero, so that a large carry does not swallow its elements.
        element_t carry[STRIP], sum[STRIP];
        for (int x = 0; x < columns; x++) {
            carry[x] = has_carry ? sums[SUM_PLACE(plane, x) - inner] : (element_t)0;
            sum[x] = 0;
        }
        ulong place = ((first_outer + plane) * len + start) * inner + first_inner;
        if (inner == 1) {
            // One line keeps its sum in a register.
            element_t own = 0;
            for (ulong y = start; y < end; y++, place++) {
                own = SUM(own, from[place]);
                if (!only_sums) output[place] = SUM(carry[0], own);
            }
            sum[0] = own;
        } else {
            for (ulong y = start; y < end; y++, place += inner) {
                for (int x = 0; x < columns; x++) sum[x] = SUM(sum[x], from[place + x]);
                for (int x = 0; x < (only_sums ? 0 : columns); x++)
                    output[place + x] = SUM(carry[x], sum[x]);
            }
        }
        for (int x = 0; x < (only_sums ? columns : 0); x++) sums[SUM_PLACE(plane, x)] = sum[x];
    }
}

#else

// A tile is `[depth, span, width]`, all powers of two. The padding spreads its segments over banks.
#define TILE (GROUP * ITEMS)
#define PADDED(spot) ((spot) + (spot) / 32)
#define EACH_ITEM UNROLL for (int k = 0; k < ITEMS; k++)

// A work-item moves the spots ITEM + k * GROUP, which is the order of memory.
#define ROW_OF(k) ((int)(ITEM + k * GROUP) >> width_bits & ((int)span - 1))
#define PLANE_OF(k) ((int)(ITEM + k * GROUP) >> (width_bits + span_bits))
#define IS_INSIDE(k, first) \
    (column < columns && PLANE_OF(k) < planes && ROW_OF(k) < (int)(chunk_len - (first)))
#define PLACE(k, first) \
    (origin + (PLANE_OF(k) * (offset_t)len + (first) + ROW_OF(k)) * (offset_t)inner)
#define FETCH(k, first) (IS_INSIDE(k, first) ? from[PLACE(k, first)] : (element_t)0)

KERNEL array_cumsum(PARAMETERS) {
    local element_t tile[PADDED(TILE)], segment_sums[2][GROUP];
    FIND_SHARE
    const int width_bits = 31 - clz((int)width), span_bits = 31 - clz((int)span);
    const int chunk_len = end - start, column = ITEM & (width - 1);
    const offset_t origin = (first_outer * len + start) * inner + first_inner + column;

    // A work-item adds one segment: ITEMS consecutive elements of a line. `lanes` make up its span.
    const int lanes = (int)span / ITEMS, segment = ITEM >> width_bits, lane = segment & (lanes - 1);
    const int plane = segment * ITEMS >> span_bits;
    const int first_spot = (segment * ITEMS << width_bits) + column;
    const bool has_line = plane < planes && column < columns;
    element_t carry = has_carry && has_line ? sums[SUM_PLACE(plane, column) - inner] : (element_t)0;

    // For only the sums, the chunk's tiles are first added up into one.
    element_t next[ITEMS];
    EACH_ITEM next[k] = FETCH(k, 0);
    for (int first = span; first < (only_sums ? chunk_len : 0); first += span)
        EACH_ITEM next[k] = SUM(next[k], FETCH(k, first));

    for (int first = 0; first < (only_sums ? 1 : chunk_len); first += span) {
        // The next tile is on its way while this one is summed.
        EACH_ITEM tile[PADDED(ITEM + k * GROUP)] = next[k];
        if (!only_sums && first + (int)span < chunk_len)
            EACH_ITEM next[k] = FETCH(k, first + (int)span);
        SYNC_GROUP();

        // Sum each segment, and then the segments of each line, four at a time.
        element_t sum = 0;
        EACH_ITEM sum = SUM(sum, tile[PADDED(first_spot + (k << width_bits))]);
        int side = 0;
        segment_sums[side][ITEM] = sum;
        SYNC_GROUP();
        for (int distance = 1; distance < lanes; distance *= 4) {
            UNROLL for (int back = 1; back < 4; back++)
                if (lane >= back * distance)
                    sum = SUM(segment_sums[side][ITEM - (back * distance << width_bits)], sum);
            side ^= 1;
            segment_sums[side][ITEM] = sum;
            SYNC_GROUP();
        }
        sum = lane > 0 ? SUM(carry, segment_sums[side][ITEM - (int)width]) : carry;
        carry = SUM(carry, segment_sums[side][ITEM + ((lanes - 1 - lane) << width_bits)]);

        // Run through each segment from the sum of all before it, and write the tile.
        EACH_ITEM {
            int spot = PADDED(first_spot + (k << width_bits));
            tile[spot] = sum = SUM(sum, tile[spot]);
        }
        SYNC_GROUP();
        EACH_ITEM if (!only_sums && IS_INSIDE(k, first))
            output[PLACE(k, first)] = tile[PADDED(ITEM + k * GROUP)];
    }
    if (only_sums && has_line && lane == 0) sums[SUM_PLACE(plane, column)] = carry;
}

#endif
