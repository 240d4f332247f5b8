// Transforms LINES lines in each work-group. The host has listed the PHASES.

KERNEL transform(PARAMETERS) {
    TAKE_ARGUMENTS
    local Slot slots[SLOTS];
    Complex v[VALUES];
    UNROLL for (int i = 0; i < VALUES; i++) v[i] = zero();
    PHASES
}
