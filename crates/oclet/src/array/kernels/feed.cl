// The element at `position` of the last axis, in the line with this row-major number.
INLINE FED feed(position_t line, position_t position AXIS_PARAMETERS INPUT_PARAMETERS) {
    POINTERS
    const ulong counts[RANK] = AXIS_COUNTS;
    position_t at[1][RANK];
    split_index(at[0], line, counts, 0, RANK - 1);
    at[0][RANK - 1] = position;
    FED given;
    BODY(1, 1)
    return given;
}
