// Complex arithmetic on LANES numbers at once: one on a GPU, a vector of them on a CPU.
//
// The host has defined SCALAR (float or double), IS_DOUBLE, LANES, and INDEX, which is int unless
// the arrays need long.

#define PASTE_NOW(a, b) a##b
#define PASTE(a, b) PASTE_NOW(a, b)

#if IS_DOUBLE
#define LITERAL(digits) digits
#else
#define LITERAL(digits) digits##f
#endif

typedef SCALAR Scalar;
typedef PASTE(SCALAR, 2) Pair; // A complex number as it lies in memory.
typedef INDEX Index;
typedef PASTE(u, INDEX) Count;

#if LANES == 1
typedef Scalar Real;
typedef Index Indices;
#define TO_REAL(x) ((Real)(x))
#define TO_INDICES(x) ((Indices)(x))
#define WRAPPING(x) ((Count)(x))
#define SIGNED(x) ((Indices)(x))
#define WHERE(condition) (condition)
#else
typedef PASTE(SCALAR, LANES) Real;
typedef PASTE(INDEX, LANES) Indices;
#define TO_REAL PASTE(convert_, PASTE(SCALAR, LANES))
#define TO_INDICES PASTE(convert_, PASTE(INDEX, LANES))
#define WRAPPING PASTE(as_u, PASTE(INDEX, LANES))
#define SIGNED PASTE(as_, PASTE(INDEX, LANES))
// A choice between vectors needs a mask with elements of their size.
#if IS_DOUBLE
#define WHERE PASTE(convert_long, LANES)
#else
#define WHERE PASTE(convert_int, LANES)
#endif
#endif

#define EACH_LANE UNROLL for (int lane = 0; lane < LANES; lane++)

typedef struct {
    Real re, im;
} Complex;

// These carry values between single lanes and whole vectors.
typedef union {
    PASTE(SCALAR, TWICE_LANES) all;
    Pair each[LANES];
} Pairs;

typedef union {
    Indices all;
    Index each[LANES];
} Positions;

INLINE Complex number(Real re, Real im) {
    const Complex z = {re, im};
    return z;
}

INLINE Complex zero(void) {
    return number((Real)(0), (Real)(0));
}

INLINE Complex in_all_lanes(Pair z) {
    return number((Real)(z.x), (Real)(z.y));
}

INLINE Complex from_pairs(const Pairs *pairs) {
    return number(pairs->all.even, pairs->all.odd);
}

INLINE void to_pairs(Pairs *pairs, Complex z) {
#if LANES == 1
    pairs->all = (Pair)(z.re, z.im);
#elif LANES == 2
    pairs->all = ((PASTE(SCALAR, 4))(z.re, z.im)).s0213;
#elif LANES == 4
    pairs->all = ((PASTE(SCALAR, 8))(z.re, z.im)).s04152637;
#else
    pairs->all = ((PASTE(SCALAR, 16))(z.re, z.im)).s08192a3b4c5d6e7f;
#endif
}

INLINE Complex conjugate(Complex z) {
    return number(z.re, -z.im);
}

INLINE Complex times(Complex a, Complex b) {
    return number(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

// A period, with the angle by which a quarter turn is divided into that many parts.
typedef struct {
    Index parts;
    Scalar quarter_angle;
} Period;

#define HALF_PI LITERAL(1.5707963267948966192)

INLINE Period period_of(Index parts) {
    const Period period = {parts, HALF_PI / (Scalar)parts};
    return period;
}

// exp(-2 pi i m / period), to about one unit in the last place on every driver.
//
// Whole quarter turns are taken out in integers, which is exact. At most an eighth of a turn is
// left for the Taylor series.
INLINE Complex root(Indices m, Period period) {
    const Scalar quarters_per_part = period.quarter_angle * (4 / HALF_PI);
    const Indices quarters = TO_INDICES(rint(TO_REAL(m) * quarters_per_part));
    const Indices rest = SIGNED(WRAPPING(m) * (Count)4 - WRAPPING(quarters) * (Count)period.parts);
    const Real x = TO_REAL(rest) * period.quarter_angle, xx = x * x;

#if IS_DOUBLE
    Real s = xx * (1.0 / 355687428096000.0) - 1.0 / 1307674368000.0;
    s = xx * (xx * (xx * s + 1.0 / 6227020800.0) - 1.0 / 39916800.0) + 1.0 / 362880.0;
    Real c = xx * (1.0 / 20922789888000.0) - 1.0 / 87178291200.0;
    c = xx * (xx * c + 1.0 / 479001600.0) - 1.0 / 3628800.0;
#else
    Real s = (Real)(1.0f / 362880), c = (Real)(-1.0f / 3628800);
#endif
    const Scalar one = 1;
    s = xx * (xx * (xx * s - one / 5040) + one / 120) - one / 6;
    s = x * xx * s + x;
    c = xx * (xx * (xx * (xx * c + one / 40320) - one / 720) + one / 24) - one / 2;
    c = xx * c + one;

    const Real re = WHERE((quarters & (Index)1) != (Index)0) ? s : c;
    const Real im = WHERE((quarters & (Index)1) != (Index)0) ? c : s;
    return number(WHERE(((quarters + (Index)1) & (Index)2) != (Index)0) ? -re : re,
                  WHERE((quarters & (Index)2) != (Index)0) ? im : -im);
}

// exp(-2 pi i n^2 / period). The square may wrap: an estimate of its whole turns is taken out, and
// the few that are left do not trouble `root`.
INLINE Complex chirp(Indices n, Period period) {
    const Real turns = TO_REAL(n) * TO_REAL(n) * (period.quarter_angle * (1 / HALF_PI));
    const Count parts = period.parts;
    return root(SIGNED(WRAPPING(n) * WRAPPING(n) - WRAPPING(TO_INDICES(turns)) * parts), period);
}
