// The running totals of reductions. For the step numbered n, each DEFINE_ macro gives:
//
//   total##n                             the type
//   empty##n()                           the total of no elements
//   single##n(value, place)              the total of one element, which lies at `place`
//   add##n(total, value, place, count)   a total with one more element, which makes `count`
//   merge##n(a, b)                       the total of two totals, in either order
//   result##n(total)                     the reduction's value
//   bank##n                              PACK totals with each member in an array of its own, which
//                                        a CPU's compiler can vectorise
//   withdraw##n(bank, k), deposit##n(bank, k, total)
//                                        reading and writing one of those

#define DEFINE_ADD_BY_MERGING(n, type)                                                \
    INLINE total##n add##n(total##n total, type value, position_t place, int count) { \
        return merge##n(total, single##n(value, place));                              \
    }

// MEMBERS(X, type) lists the members of a total as X(type, name).
#define DECLARE_MEMBER(type, name) type name;
#define DECLARE_MEMBERS(type, name) type name[PACK];
#define WITHDRAW_MEMBER(type, name) total.name = bank->name[k];
#define DEPOSIT_MEMBER(type, name) bank->name[k] = total.name;
#define DEFINE_TYPES(n, type, MEMBERS)                             \
    typedef struct {                                               \
        MEMBERS(DECLARE_MEMBER, type)                              \
    } total##n;                                                    \
    typedef struct {                                               \
        MEMBERS(DECLARE_MEMBERS, type)                             \
    } bank##n;                                                     \
    INLINE total##n withdraw##n(const bank##n *bank, int k) {      \
        total##n total;                                            \
        MEMBERS(WITHDRAW_MEMBER, type)                             \
        return total;                                              \
    }                                                              \
    INLINE void deposit##n(bank##n *bank, int k, total##n total) { \
        MEMBERS(DEPOSIT_MEMBER, type)                              \
    }

// Sums, products and extremes, for which `merged` is an expression of a and b.
#define DEFINE_FOLD(n, type, identity, merged)                                \
    typedef type total##n;                                                    \
    typedef type bank##n[PACK];                                               \
    INLINE type withdraw##n(bank##n *bank, int k) { return (*bank)[k]; }      \
    INLINE void deposit##n(bank##n *bank, int k, type a) { (*bank)[k] = a; }  \
    INLINE total##n empty##n(void) { return (type)(identity); }               \
    INLINE total##n single##n(type value, position_t place) { return value; } \
    INLINE total##n merge##n(type a, type b) { return (type)(merged); }       \
    INLINE type result##n(total##n total) { return total; }                   \
    DEFINE_ADD_BY_MERGING(n, type)

// The place of the best value. NaN beats any number, and of two equals the earlier one wins.
#define SEARCH_MEMBERS(X, type) X(type, value) X(position_t, place)
#define DEFINE_SEARCH(n, type, worst, beats)                                      \
    DEFINE_TYPES(n, type, SEARCH_MEMBERS)                                         \
    INLINE total##n single##n(type value, position_t place) {                     \
        total##n total = {value, place};                                          \
        return total;                                                             \
    }                                                                             \
    INLINE total##n empty##n(void) { return single##n(worst, LAST_POSITION); }    \
    INLINE total##n merge##n(total##n a, total##n b) {                            \
        bool a_is_nan = a.value != a.value, b_is_nan = b.value != b.value;        \
        bool is_better = (b.value beats a.value) | (b_is_nan & !a_is_nan);        \
        bool is_equal = (b.value == a.value) | (b_is_nan & a_is_nan);             \
        bool b_wins = is_better | (is_equal & (b.place < a.place));               \
        return single##n(b_wins ? b.value : a.value, b_wins ? b.place : a.place); \
    }                                                                             \
    INLINE ulong result##n(total##n total) { return total.place; }                \
    DEFINE_ADD_BY_MERGING(n, type)

// On x86-64 a struct of four floats is passed as two pairs, which keeps it from being vectorised.
#if CPU
#define SPARE_MEMBER(X, type) X(type, spare)
#else
#define SPARE_MEMBER(X, type)
#endif

// The sum of squared deviations from the mean, by Welford's and Chan's updates. The mean is kept
// relative to one of the elements, the pivot, so that a large offset costs it no digits.
// `value - value` is 0, or NaN for an element that is not finite.
#define DEVIATION_MEMBERS(X, type) \
    X(type, count) X(type, pivot) X(type, mean) X(type, squares) SPARE_MEMBER(X, type)
#define DEFINE_DEVIATIONS(n, type)                                                    \
    DEFINE_TYPES(n, type, DEVIATION_MEMBERS)                                          \
    INLINE total##n empty##n(void) {                                                  \
        total##n total = {0, 0, 0, 0};                                                \
        return total;                                                                 \
    }                                                                                 \
    INLINE total##n single##n(type value, position_t place) {                         \
        total##n total = {1, value, 0, value - value};                                \
        return total;                                                                 \
    }                                                                                 \
    INLINE total##n add##n(total##n total, type value, position_t place, int count) { \
        total.pivot = count > 1 ? total.pivot : value;                                \
        type relative = value - total.pivot, deviation = relative - total.mean;       \
        total.count = count;                                                          \
        total.mean += deviation * (1 / (type)count);                                  \
        total.squares += deviation * (relative - total.mean);                         \
        return total;                                                                 \
    }                                                                                 \
    INLINE total##n merge##n(total##n a, total##n b) {                                \
        type count = a.count + b.count, share = b.count / (count > 0 ? count : 1);    \
        a.pivot = a.count > 0 ? a.pivot : b.pivot;                                    \
        type gap = b.count > 0 ? (b.pivot - a.pivot) + (b.mean - a.mean) : 0;         \
        a.squares += b.squares + gap * share * a.count * gap;                         \
        a.mean += gap * share;                                                        \
        a.count = count;                                                              \
        return a;                                                                     \
    }                                                                                 \
    INLINE type result##n(total##n total) { return total.squares; }

// A short reduction, which each work-item does by itself for each position of its block.
#define LOOP(n, rows, pack, len)                 \
    total##n loop##n[rows][pack];                \
    EACH(rows, pack) loop##n[r][k] = empty##n(); \
    for (int turn = 0; turn < (int)len; turn++)

#define ADD_TURN(n, rows, pack, value, place) \
    EACH(rows, pack) loop##n[r][k] = add##n(loop##n[r][k], value, place, turn + 1);
