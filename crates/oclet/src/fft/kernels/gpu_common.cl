// A pass on a GPU: a work-group transforms LINES lines, each of which ITEMS work-items hold in
// their registers. Between stages the values change hands through local memory.

// Neighbouring work-items take neighbouring lines ("across") or elements of one line ("along").
#define LINE_OF(across) ((int)(across ? ITEM % LINES : ITEM / ITEMS))
#define ITEM_OF(across) ((int)(across ? ITEM / LINES : ITEM % ITEMS))
#define LINE_IN_GROUP(index) line_at(call, (Count)get_group_id(0) * LINES + (index))

// Where local memory is short, a number goes through it in two PIECES: first its real part.
typedef SLOT Slot;
typedef union {
    Pair whole;
    Slot each[PIECES];
} Pieces;

INLINE Slot piece_of(Complex z, int piece) {
    const Pieces pieces = {(Pair)(z.re, z.im)};
    return pieces.each[piece];
}

INLINE Complex with_piece(Complex z, int piece, Slot value) {
    Pieces pieces = {(Pair)(z.re, z.im)};
    pieces.each[piece] = value;
    return in_all_lanes(pieces.whole);
}

#define PUT(place, z) (place) = piece_of(z, piece)
#define GET(place, z) (z) = with_piece(z, piece, SNAPSHOT(Slot, place))
#define EXCHANGE(put, get, piece) \
    put(v, slots, piece);         \
    SYNC_ALL();                   \
    get(v, slots, piece);

// In place, one work-item overwrites what another has read.
#define SYNC_ALL() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

// Short lines are read and written in the order of memory, by any work-item of the group, and take
// one more trip through local memory. So do the mirrored elements of a real transform.
#define EACH_ROUND(count) UNROLL for (int i = 0; i < ((count) + ITEMS - 1) / ITEMS; i++)
#define FIND_ELEMENT(count, is_flat, across)                                     \
    const uint flat = ITEM + i * GROUP;                                          \
    const int index = is_flat ? (int)(flat / (count)) : LINE_OF(across);         \
    const int n = is_flat ? (int)(flat % (count)) : ITEM_OF(across) + i * ITEMS; \
    if ((i + 1) * ITEMS > (count) && (is_flat ? index >= LINES : n >= (count))) continue

#ifdef SOURCE_PITCH
INLINE void load_spread(const Call *call, Complex *v SOURCE_PARAMETERS) {
    EACH_ROUND(LEN) {
        FIND_ELEMENT(LEN, true, false);
        const Line line = LINE_IN_GROUP(index);
        if (line.exists) v[i] = load(call, &line, n SOURCE_ARGUMENTS);
    }
}

INLINE void put_spread(const Complex *v, local Slot *slots, int piece) {
    EACH_ROUND(LEN) {
        FIND_ELEMENT(LEN, true, false);
        PUT(slots[index * SOURCE_PITCH + n], v[i]);
    }
}
#endif

#if defined(SINK_PITCH) && SINK == FORM_FOLDED
INLINE void get_spread(Complex *v, local Slot *slots, int piece) {
    EACH_ROUND(LEN / 2 + 1) {
        FIND_ELEMENT(LEN / 2 + 1, SINK_IS_FLAT, SINK_ACROSS);
        GET(slots[index * SINK_PITCH + n], v[2 * i]);
        GET(slots[index * SINK_PITCH + (n == 0 ? 0 : LEN - n)], v[2 * i + 1]);
    }
}

INLINE void store_spread(const Call *call, const Complex *v) {
    EACH_ROUND(LEN / 2 + 1) {
        FIND_ELEMENT(LEN / 2 + 1, SINK_IS_FLAT, SINK_ACROSS);
        const Line line = LINE_IN_GROUP(index);
        if (line.exists) store_unfolded(call, &line, n, v[2 * i], v[2 * i + 1]);
    }
}
#elif defined(SINK_PITCH)
INLINE void get_spread(Complex *v, local Slot *slots, int piece) {
    EACH_ROUND(LEN) {
        FIND_ELEMENT(LEN, true, false);
        GET(slots[index * SINK_PITCH + n], v[i]);
    }
}

INLINE void store_spread(const Call *call, const Complex *v) {
    EACH_ROUND(LEN) {
        FIND_ELEMENT(LEN, true, false);
        const Line line = LINE_IN_GROUP(index);
        if (line.exists) store(call, &line, n, v[i]);
    }
}
#endif
