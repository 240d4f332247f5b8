// Finds a value's bin. These are a snippet's definitions, after a typedef of `number`.

// `whole` and the fraction, of 64 or 128 bits, give the bins per unit. The fraction is rounded up,
// by too little to reach the next bin, so these are exact without a division.
static inline uint bin_of_narrow(uint offset, uint whole, ulong fraction) {
    ulong carry = (ulong)offset * (uint)fraction >> 32;
    return offset * whole + (uint)(((ulong)offset * (uint)(fraction >> 32) + carry) >> 32);
}

static inline uint bin_of_wide(ulong offset, uint whole, ulong fraction, ulong finer) {
    ulong middle = offset * fraction;
    return offset * whole + mul_hi(offset, fraction) + (middle + mul_hi(offset, finer) < middle);
}

// The last of the bins whose lower edge is at most `value`, which is within the outer edges.
static inline uint bin_between(number value, global const number *edges, uint bins) {
    uint low = 0;
    for (uint left = bins; left > 1; left -= left / 2)
        low += edges[low + left / 2] <= value ? left / 2 : 0;
    return low;
}

// The bin among equal ones, or -1. `scale` is the bins per unit.
static inline uint bin_of_float(number value, global const number *edges, uint bins, number start,
                                number end, uint has_start, uint has_end, number scale,
                                number clearance) {
    // Scaling is enough for a value that is well inside a bin, as nearly all are.
    number scaled = (value - start) * scale;
    uint guess = scaled >= 0 && scaled < (number)bins ? min((uint)(int)scaled, bins - 1) : bins - 1;
    number off_centre = scaled - (number)(int)guess - (number)0.5f;
    if (off_centre < clearance && -off_centre < clearance) return guess;

    // Beside an edge, rounding can mislead it.
    if (!(has_start ? value >= start : value > start) || !(has_end ? value <= end : value < end))
        return -1;
    if (edges[guess] <= value && value < edges[guess + 1]) return guess;
    return bin_between(value, edges, bins);
}
