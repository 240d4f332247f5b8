// One stage of a Stockham transform of PADDED elements. The host repeats this file for each stage,
// with STAGE, RADIX, SPAN (the product of the earlier radices), ACROSS, LOW, TWIDDLES_AT, and the
// PITCH, BLOCK and GAP of the exchanges before (GET_) and after (PUT_).
//
// Butterfly j takes the elements j + r * BUTTERFLIES. In the last stage it also leaves them there.

#define BUTTERFLIES (PADDED / RADIX)
#define EACH_BUTTERFLY                                                                     \
    UNROLL for (int i = 0, j = ITEM_OF(ACROSS); i < (BUTTERFLIES + ITEMS - 1) / ITEMS;     \
                i++, j += ITEMS) if ((i + 1) * ITEMS <= BUTTERFLIES || j < BUTTERFLIES)
#define EACH_VALUE UNROLL for (int r = 0; r < RADIX; r++)
#define VALUE v[i * RADIX + r]
#define ELEMENT (j + r * BUTTERFLIES)
#define IS_IN_LINE (LEN == PADDED || (r * BUTTERFLIES < LEN && ELEMENT < LEN))
#define HIGH ((RADIX + LOW - 1) / LOW)

INLINE void PASTE(load_, STAGE)(const Call *call, Complex *v SOURCE_PARAMETERS) {
    const Line line = LINE_IN_GROUP(LINE_OF(ACROSS));
    if (!line.exists) return;
    EACH_BUTTERFLY EACH_VALUE if (IS_IN_LINE) VALUE = load(call, &line, ELEMENT SOURCE_ARGUMENTS);
}

INLINE void PASTE(store_, STAGE)(const Call *call, const Complex *v) {
    const Line line = LINE_IN_GROUP(LINE_OF(ACROSS));
    if (!line.exists) return;
    EACH_BUTTERFLY EACH_VALUE {
        // The upper half of a convolution in several passes is always padding.
        if (CHIRPS_SINK && 2 * r > RADIX) continue;
        if (IS_IN_LINE) store(call, &line, ELEMENT, VALUE);
    }
}

// The twiddle factors between two passes. Each is the product of two from short lists.
INLINE void PASTE(twiddle_, STAGE)(const Call *call, Complex *v) {
    const Line line = LINE_IN_GROUP(LINE_OF(ACROSS));
    Complex low[LOW], high[HIGH];
    UNROLL for (int r = 1; r < HIGH; r++) high[r] = column_root(&line, r * LOW * BUTTERFLIES);
    EACH_BUTTERFLY {
        UNROLL for (int r = 0; r < LOW; r++) low[r] = column_root(&line, ELEMENT);
        EACH_VALUE {
            VALUE = times(VALUE, r < LOW ? low[r % LOW] : times(low[r % LOW], high[r / LOW]));
        }
    }
}

INLINE void PASTE(butterflies_, STAGE)(const Call *call, Complex *v) {
    EACH_BUTTERFLY {
#if SPAN > 1
        // A product is cheaper than a load, so the table has only some of the powers.
        global const Pair *table = call->tables + TWIDDLES_AT + (uint)j % SPAN;
        Complex low[LOW], high[HIGH];
        UNROLL for (int r = 1; r < LOW; r++) low[r] = in_all_lanes(table[(r - 1) * SPAN]);
        UNROLL for (int r = 1; r < HIGH; r++) high[r] = in_all_lanes(table[(LOW + r - 2) * SPAN]);
        UNROLL for (int r = 1; r < RADIX; r++) {
            const int a = r / LOW, b = r % LOW;
            VALUE = times(VALUE, a == 0 ? low[b] : b == 0 ? high[a] : times(low[b], high[a]));
        }
#endif
        PASTE(dft_, RADIX)(v + i * RADIX);
    }
}

#ifdef CHIRP_AT
INLINE void PASTE(chirp_, STAGE)(const Call *call, Complex *v, bool conjugates) {
    EACH_BUTTERFLY EACH_VALUE if (IS_IN_LINE) {
        const Complex factor = in_all_lanes(call->tables[CHIRP_AT + ELEMENT]);
        VALUE = times(conjugates ? conjugate(VALUE) : VALUE, factor);
    }
}
#endif

INLINE void PASTE(filter_, STAGE)(const Call *call, Complex *v) {
    const Line line = LINE_IN_GROUP(LINE_OF(ACROSS));
#ifndef FILTER_AT
    if (call->makes_filter) {
        if (line.exists) EACH_BUTTERFLY EACH_VALUE keep_filter(call, &line, ELEMENT, VALUE);
        return;
    }
#endif
    EACH_BUTTERFLY EACH_VALUE VALUE = filtered(call, &line, ELEMENT, VALUE);
}

// In local memory a line takes PITCH slots, with a GAP after each BLOCK of elements.
#ifdef PUT_PITCH
INLINE void PASTE(put_, STAGE)(const Complex *v, local Slot *slots, int piece) {
    EACH_BUTTERFLY {
        const int first = (uint)j / SPAN * (SPAN * RADIX + PUT_GAP) + (uint)j % SPAN;
        EACH_VALUE PUT(slots[LINE_OF(ACROSS) * PUT_PITCH + first + r * SPAN], VALUE);
    }
}
#endif

#ifdef GET_PITCH
INLINE void PASTE(get_, STAGE)(Complex *v, local Slot *slots, int piece) {
    EACH_BUTTERFLY {
        const int first = j + (uint)j / GET_BLOCK * GET_GAP;
        const int step = BUTTERFLIES + BUTTERFLIES / GET_BLOCK * GET_GAP;
        EACH_VALUE GET(slots[LINE_OF(ACROSS) * GET_PITCH + first + r * step], VALUE);
    }
}
#endif
