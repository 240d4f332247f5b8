// Complex arithmetic on float2, and on double2 where the device has it. The real part is `x`, and
// the imaginary part is `y`. Sums, differences and products with a real number need no function.
#ifndef OCLET_COMPLEX_H
#define OCLET_COMPLEX_H

#define OCLET_OVERLOAD static inline __attribute__((overloadable))

#define OCLET_DEFINE_COMPLEX(R, C)                                                               \
    OCLET_OVERLOAD C complex_conj(C z) { return (C)(z.x, -z.y); }                                \
    OCLET_OVERLOAD R complex_abs(C z) { return hypot(z.x, z.y); }                                \
    OCLET_OVERLOAD R complex_arg(C z) { return atan2(z.y, z.x); }                                \
    OCLET_OVERLOAD C complex_polar(R r, R angle) { return r * (C)(cos(angle), sin(angle)); }     \
                                                                                                 \
    OCLET_OVERLOAD C complex_mul(C a, C b) {                                                     \
        return (C)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                                \
    }                                                                                            \
                                                                                                 \
    /* Dividing by the larger part of `b` first keeps its square from overflowing. */            \
    OCLET_OVERLOAD C complex_div(C a, C b) {                                                     \
        R larger = fmax(fabs(b.x), fabs(b.y));                                                   \
        C scaled = b / larger;                                                                   \
        C inverse = complex_conj(scaled) / (scaled.x * scaled.x + scaled.y * scaled.y);          \
        return complex_mul(a, inverse) / larger;                                                 \
    }                                                                                            \
                                                                                                 \
    /* Without these, C would turn a real operand into a vector with two equal parts. */         \
    OCLET_OVERLOAD C complex_mul(C a, R b) { return a * b; }                                     \
    OCLET_OVERLOAD C complex_mul(R a, C b) { return a * b; }                                     \
    OCLET_OVERLOAD C complex_div(C a, R b) { return a / b; }                                     \
    OCLET_OVERLOAD C complex_div(R a, C b) { return complex_div((C)(a, (R)0), b); }              \
                                                                                                 \
    OCLET_OVERLOAD C complex_exp(C z) {                                                          \
        return z.y == 0 ? (C)(exp(z.x), z.y) : complex_polar(exp(z.x), z.y);                     \
    }                                                                                            \
                                                                                                 \
    /* These two are cut along the negative real axis, where the sign of zero picks the side. */ \
    OCLET_OVERLOAD C complex_log(C z) { return (C)(log(complex_abs(z)), complex_arg(z)); }       \
    OCLET_OVERLOAD C complex_sqrt(C z) {                                                         \
        R larger = sqrt(fabs(z.x) / 2 + complex_abs(z / 2));                                     \
        R smaller = larger == 0 ? 0 : fabs(z.y) / (2 * larger);                                  \
        return z.x >= 0 ? (C)(larger, copysign(smaller, z.y))                                    \
                        : (C)(smaller, copysign(larger, z.y));                                   \
    }

OCLET_DEFINE_COMPLEX(float, float2)
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
OCLET_DEFINE_COMPLEX(double, double2)
#endif

#undef OCLET_DEFINE_COMPLEX
#undef OCLET_OVERLOAD
#endif
