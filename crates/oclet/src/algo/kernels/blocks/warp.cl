// Exchanges within a warp of 32 work-items, in inline PTX for compute capability 7.0 and later.
// All 32 lanes must make each call together.
#pragma once

#define WARP 32
#define LANE (ITEM % WARP)
#define WARP_ID (ITEM / WARP)

// The lanes in which `condition` holds, one bit each.
INLINE uint ballot(bool condition) {
    uint lanes;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
                     : "=r"(lanes)
                     : "r"((uint)condition));
    return lanes;
}

// The lanes that hold the same word as this one. The time grows with the number of distinct words.
INLINE uint matching_lanes(uint word) {
    uint lanes;
    __asm__ volatile("match.any.sync.b32 %0, %1, -1;" : "=r"(lanes) : "r"(word));
    return lanes;
}

// The lanes whose word agrees with this one's in `bit`, a power of two.
INLINE uint agreeing_lanes(uint word, uint bit) {
    uint lanes;
    __asm__ volatile("{ .reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0;"
                     "  vote.sync.ballot.b32 %0, p, -1; @!p not.b32 %0, %0; }"
                     : "=r"(lanes)
                     : "r"(word), "r"(bit));
    return lanes;
}

INLINE uint word_of_lane(uint word, uint lane) {
    uint result;
    __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 31, -1;" : "=r"(result) : "r"(word), "r"(lane));
    return result;
}

// The same word, though the compiler cannot tell.
INLINE uint opaque(uint word) { return word_of_lane(word, LANE); }

// A barrier that also tells whether `condition` holds anywhere in the group.
INLINE bool any_in_group(bool condition) {
    uint any;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; bar.red.or.pred p, 0, p;"
                     "  selp.u32 %0, 1, 0, p; }"
                     : "=r"(any)
                     : "r"((uint)condition)
                     : "memory");
    return any;
}

// Values of any type travel as 32-bit words.
#define WORDS ((sizeof(value_t) + 3) / 4)
typedef union {
    uint word[WORDS];
    value_t value;
} value_words;

INLINE value_t value_of_lane(value_t value, uint lane) {
    value_words words = {{0}};
    words.value = value;
    UNROLL for (uint w = 0; w < WORDS; w++) words.word[w] = word_of_lane(words.word[w], lane);
    return words.value;
}

// Combines the values of lanes 0 to LANE, in order.
INLINE value_t warp_inclusive_scan(value_t value) {
    UNROLL for (uint distance = 1; distance < WARP; distance *= 2) {
        value_t earlier = value_of_lane(value, LANE - distance);
        if (LANE >= distance) value = combine(earlier, value);
    }
    return value;
}
