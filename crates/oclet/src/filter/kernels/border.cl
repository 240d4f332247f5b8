// Which element stands for a place beyond the ends of an axis. The host has declared `index_t`, a
// signed type that holds twice the length of any axis.

// As in border.rs, and shown for the elements `a b c`.
#define BORDER_REFLECT 0  // b a | a b c | c b
#define BORDER_MIRROR 1   // c b | a b c | b a
#define BORDER_NEAREST 2  // a a | a b c | c c
#define BORDER_WRAP 3     // b c | a b c | a b
#define BORDER_CONSTANT 4 // k k | a b c | k k

// What `border_index` gives where the constant stands in for an element.
#define OUTSIDE (-1)

INLINE bool is_within(index_t index, index_t len) { return index >= 0 && index < len; }

// The index modulo a positive period, from 0 on. Within one period of that range it needs no
// division.
INLINE index_t periodic_index(index_t index, index_t period) {
    index += index < 0 ? period : index >= period ? -period : 0;
    if (is_within(index, period)) return index;
    index %= period;
    return index < 0 ? index + period : index;
}

// Brings any index into an axis of `len` elements, of which there is at least one. Only a constant
// border gives OUTSIDE.
INLINE index_t border_index(index_t index, index_t len, uint border) {
    if (is_within(index, len)) return index;
    if (border == BORDER_CONSTANT) return OUTSIDE;
    if (border == BORDER_NEAREST || len == 1) return index < 0 ? 0 : len - 1;
    index_t period = border == BORDER_WRAP ? len : border == BORDER_MIRROR ? 2 * len - 2 : 2 * len;
    index = periodic_index(index, period);
    // The second half of a period runs backwards.
    return index < len ? index : period - index - (border == BORDER_REFLECT);
}
