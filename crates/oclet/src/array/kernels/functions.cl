// The functions of expressions that OpenCL C lacks.

// An f16 is held as its bits, so that no device needs cl_khr_fp16.
INLINE float float_of_half(ushort bits) { return vload_half(0, (const half *)&bits); }

INLINE ushort half_of_float(float value) {
    ushort bits;
    vstore_half_rte(value, 0, (half *)&bits);
    return bits;
}

// A float as a `long`. `clamped` is the same conversion, written out in comparisons.
#ifdef OCLET_CRASHES_ON_CLAMPED_LONGS
#define LONG_OF(value, clamped) convert_long_sat(value)
#else
#define LONG_OF(value, clamped) clamped
#endif

// The quotient scales by the larger part of the divisor, so that its square cannot overflow.
#define DEFINE_COMPLEX(type, part)                                                 \
    INLINE type product_of_##type(type a, type b) {                                \
        return (type)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);               \
    }                                                                              \
    INLINE type quotient_of_##type(type a, type b) {                               \
        if (fabs(b.x) < fabs(b.y)) {                                               \
            a = (type)(a.y, -a.x);                                                 \
            b = (type)(b.y, -b.x);                                                 \
        }                                                                          \
        part slope = b.y == 0 ? 0 : b.y / b.x;                                     \
        return (type)(a.x + a.y * slope, a.y - a.x * slope) / (b.x + b.y * slope); \
    }

DEFINE_COMPLEX(float2, float)

#if HAS_DOUBLES
DEFINE_COMPLEX(double2, double)

INLINE ushort half_of_double(double value) {
    ushort bits;
    vstore_half_rte(value, 0, (half *)&bits);
    return bits;
}
#endif
