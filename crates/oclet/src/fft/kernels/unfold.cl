// Turns the transform of a real line's pairs into the line's own transform, in place. Each "line"
// of this pass is one element in the lower half of a whole line, which it takes with its mirror.

KERNEL transform(PARAMETERS) {
    TAKE_ARGUMENTS
    const Count first = (Count)get_global_id(0) * LANES;
    if (first >= call.lines) return;

    Line lanes[LANES];
    Pairs pairs, mirrors;
    EACH_LANE {
        lanes[lane] = line_at(&call, first + lane);
        const Index k = lanes[lane].source_origin, mirror = k == 0 ? 0 : call.length - k;
        pairs.each[lane] = fetch(&call, lanes + lane, k SOURCE_ARGUMENTS);
        mirrors.each[lane] = fetch(&call, lanes + lane, mirror SOURCE_ARGUMENTS);
    }
    store_unfolded(&call, lanes, 0, from_pairs(&pairs), from_pairs(&mirrors));
}
