// The running sum along the middle axis of `[outer, len, inner]`, from `input`, or in place if that
// is null. A group takes one chunk of `depth` x `width` lines. With `only_sums` it writes the sum of
// each to `sums[outer][chunks][inner]`. Otherwise it writes `output`, and starts from the element
// of `sums` before its own.
#define PARAMETERS                                                                          \
    ulong outer, ulong len, ulong inner, ulong depth, ulong span, ulong width, ulong chunk, \
        ulong chunks, ulong only_sums READS(input) WRITES(output) WRITES(sums)

#define FIND_SHARE                                                                     \
    WRITER(output, element_t)                                                          \
    WRITER(sums, element_t)                                                            \
    global const element_t *from =                                                     \
        input_base ? (global const element_t *)(input_base + input_offset) : output;   \
    const uint strips = (inner + width - 1) / width, layer = GROUP_ID / strips;        \
    const ulong own_chunk = layer % (uint)chunks, first_outer = layer / (uint)chunks * depth; \
    const ulong first_inner = GROUP_ID % strips * width;                               \
    const ulong start = own_chunk * chunk, end = min(start + chunk, len);              \
    const int planes = min(depth, outer - first_outer), columns = min(width, inner - first_inner); \
    const bool has_carry = own_chunk > 0 && !only_sums;

#define SUM_PLACE(plane, column) \
    (((first_outer + (plane)) * chunks + own_chunk) * inner + first_inner + (column))

#if CPU

KERNEL array_cumsum(PARAMETERS) {
    FIND_SHARE
    for (int plane = 0; plane < planes; plane++) {
        element_t carry[STRIP];
        for (int x = 0; x < columns; x++)
            carry[x] = has_carry ? sums[SUM_PLACE(plane, x) - inner] : (element_t)0;
        ulong place = ((first_outer + plane) * len + start) * inner + first_inner;
        if (inner == 1) {
            // One line keeps its sum in a register.
            element_t sum = carry[0];
            for (ulong y = start; y < end; y++, place++) {
                sum = SUM(sum, from[place]);
                if (!only_sums) output[place] = sum;
            }
            carry[0] = sum;
        } else {
            for (ulong y = start; y < end; y++, place += inner) {
                for (int x = 0; x < columns; x++) carry[x] = SUM(carry[x], from[place + x]);
                for (int x = 0; x < (only_sums ? 0 : columns); x++) output[place + x] = carry[x];
            }
        }
        for (int x = 0; x < (only_sums ? columns : 0); x++) sums[SUM_PLACE(plane, x)] = carry[x];
    }
}

#else

// A tile is `[depth, span, width]`, all powers of two. The padding spreads its segments over banks.
#define TILE (GROUP * ITEMS)
#define PADDED(spot) ((spot) + (spot) / 32)
#define EACH_ITEM UNROLL for (int k = 0; k < ITEMS; k++)

KERNEL array_cumsum(PARAMETERS) {
    local element_t tile[PADDED(TILE)], segment_sums[GROUP];
    FIND_SHARE
    const int width_bits = 31 - clz((int)width), span_bits = 31 - clz((int)span);

    // A work-item adds one segment: ITEMS consecutive elements of a line. `lanes` make up its span.
    const int lanes = span / ITEMS, segment = ITEM >> width_bits, lane = segment & (lanes - 1);
    const int column = ITEM & (width - 1), plane = segment / lanes;
    const int first_spot = (segment * ITEMS << width_bits) + column;
    const bool has_line = plane < planes && column < columns;
    element_t carry = has_carry && has_line ? sums[SUM_PLACE(plane, column) - inner] : (element_t)0;

    for (ulong first = start; first < end; first += span) {
        // Read the tile in the order of memory.
        const int rows = min(span, end - first);
        ulong place[ITEMS];
        bool is_inside[ITEMS];
        element_t held[ITEMS];
        EACH_ITEM {
            int spot = ITEM + k * GROUP;
            int y = spot >> width_bits & (span - 1), z = spot >> (width_bits + span_bits);
            is_inside[k] = column < columns && y < rows && z < planes;
            place[k] = ((first_outer + z) * len + first + y) * inner + first_inner + column;
            held[k] = is_inside[k] ? from[place[k]] : (element_t)0;
        }
        EACH_ITEM tile[PADDED(ITEM + k * GROUP)] = held[k];
        SYNC_GROUP();

        // Sum each segment, and then the segments of each line.
        element_t sum = 0;
        EACH_ITEM held[k] = sum = SUM(sum, tile[PADDED(first_spot + (k << width_bits))]);
        segment_sums[ITEM] = sum;
        SYNC_GROUP();
        for (int distance = 1; distance < lanes; distance *= 2) {
            if (lane >= distance) sum = SUM(segment_sums[ITEM - (distance << width_bits)], sum);
            SYNC_GROUP();
            segment_sums[ITEM] = sum;
            SYNC_GROUP();
        }
        const element_t before = lane > 0 ? SUM(carry, segment_sums[ITEM - width]) : carry;
        carry = SUM(carry, segment_sums[ITEM + ((lanes - 1 - lane) << width_bits)]);

        // Write the tile in the order of memory.
        EACH_ITEM tile[PADDED(first_spot + (k << width_bits))] = SUM(before, held[k]);
        SYNC_GROUP();
        EACH_ITEM if (is_inside[k] && !only_sums) output[place[k]] = tile[PADDED(ITEM + k * GROUP)];
    }
    if (only_sums && has_line && lane == 0) sums[SUM_PLACE(plane, column)] = carry;
}

#endif
