// Finds a value's bin. These are a snippet's definitions, after a typedef of `number`.

// `whole` and the fraction, of 64 or 128 bits, give the bins per unit. The fraction is rounded up,
// by too little to reach the next bin, so these are exact without a division.
static inline ulong bin_of_narrow(uint offset, ulong whole, ulong fraction) {
    ulong carry = (ulong)offset * (uint)fraction >> 32;
    return offset * whole + (((ulong)offset * (uint)(fraction >> 32) + carry) >> 32);
}

static inline ulong bin_of_wide(ulong offset, ulong whole, ulong fraction, ulong finer) {
    ulong middle = offset * fraction;
    return offset * whole + mul_hi(offset, fraction) + (middle + mul_hi(offset, finer) < middle);
}

// The last of the bins whose lower edge is at most `value`, which is within the outer edges.
static inline uint bin_between(number value, global const number *edges, uint bins, number scale) {
    // Scaling finds nearly all values their bin, but rounding can mislead it beside an edge.
    number scaled = (value - edges[0]) * scale;
    uint guess = scaled < (number)bins ? min((uint)scaled, bins - 1) : bins - 1;
    if (edges[guess] <= value && value < edges[guess + 1]) return guess;

    uint low = 0, high = bins;
    while (high - low > 1) {
        uint middle = low + (high - low) / 2;
        if (edges[middle] <= value)
            low = middle;
        else
            high = middle;
    }
    return low;
}
