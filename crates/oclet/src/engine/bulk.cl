// Group g takes the g-th run of `run` consecutive elements, of `len` in all.

// For GPUs.
KERNEL fill(ulong len, ulong run, uint4 word WRITES(target)) {
    WRITER(target, uint4)
    ulong start = GROUP_ID * run, end = min(start + run, len);
    for (ulong at = start + ITEM; at < end; at += GROUP) target[at] = word;
}

// For CPUs, whose compilers widen the loop.
KERNEL copy(ulong len, ulong run READS(source) WRITES(target)) {
    READER(source, uchar)
    WRITER(target, uchar)
    ulong start = GROUP_ID * run, end = min(start + run, len);
    for (ulong at = start + ITEM; at < end; at += GROUP) target[at] = source[at];
}
