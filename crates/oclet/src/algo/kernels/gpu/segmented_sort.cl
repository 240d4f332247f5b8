// A merge sort. Consecutive segments that fit a tile together form a *batch*, and a longer segment
// is cut into *chunks* of one tile. One launch sorts all of those in local memory. Each further pass
// merges neighbouring parts of the long segments, between the arrays and their spares.
#include "blocks/tile_merge.cl"

// A batch or a chunk. The list of jobs has the chunks in front, each segment's in order, and the
// batches at the back.
typedef struct {
    ulong start, first_segment;
    // The keys in the tile, and the segments in a batch. A chunk has 0 segments.
    uint count, segments;
    // For a chunk: how far into its segment it starts, and the length of that.
    uint before, whole;
} job_t;

INLINE uint merges_for(uint len) { return len <= TILE ? 0 : 32 - clz((len - 1) / TILE); }

// The last segment from `low` to `high` that starts at or before `position`, as `low` does.
INLINE ulong segment_at(global const offset_t *offsets, ulong low, ulong high, ulong position) {
    while (low < high) {
        ulong middle = high - (high - low) / 2;
        if (offsets[middle] <= position) low = middle;
        else high = middle - 1;
    }
    return low;
}

// Each work-item lists the jobs for the segments that end in one of the `pieces`. `huge` fits 31
// bits, and `room` is the length of the list.
KERNEL plan_jobs(ulong huge WRITES(tally) WRITES(huge_segments) CUT_PARAMETERS, ulong pieces,
                 ulong room WRITES(jobs)) {
    CUT_POINTERS
    WRITER(tally, tally_t)
    WRITER(huge_segments, ulong2)
    WRITER(jobs, job_t)
    ulong piece = min((ulong)get_global_id(0), pieces), last = CUT(min(piece + 1, pieces)).segment;
    for (ulong segment = CUT(piece).segment; segment < last;) {
        ulong start = offsets[segment], len = offsets[segment + 1] - start, next = segment + 1;
        if (len <= TILE) {
            next = segment_at(offsets, next, last, start + TILE);
            job_t batch = {start, segment, offsets[next] - start, next - segment, 0, 0};
            if (batch.count > 1) jobs[room - 1 - atomic_inc(&tally->batches)] = batch;
        } else if (len < huge) {
            uint index = atomic_add(&tally->chunks, (uint)(len + TILE - 1) / TILE);
            for (uint before = 0; before < len; before += TILE) {
                job_t chunk = {start + before, 0, min((uint)len - before, (uint)TILE), 0, before, len};
                jobs[index++] = chunk;
            }
            atomic_max(&tally->most_merges, merges_for(len));
        } else {
            list_huge(tally, huge_segments, start, start + len);
        }
        segment = next;
    }
}

// The places of the segment that holds the work-item's first place, as far as they are in the tile.
INLINE uint2 span_at_first_place(job_t job, global const offset_t *offsets) {
    if (FIRST_PLACE >= job.count) return (uint2)(FIRST_PLACE);
    if (job.segments == 0) return (uint2)(0, job.count);
    ulong last = job.first_segment + job.segments - 1;
    ulong segment = segment_at(offsets, job.first_segment, last, job.start + FIRST_PLACE);
    return (uint2)((uint)(offsets[segment] - job.start), (uint)(offsets[segment + 1] - job.start));
}

// Sorts the held keys by swapping neighbours. Bit k of `heads` says that the k-th starts a segment.
INLINE void sort_held(held_keys *held, uint heads) {
    UNROLL for (uint turn = 0; turn < ITEMS; turn++) {
        UNROLL for (uint k = 1 + turn % 2; k < ITEMS; k += 2) {
            key_t left = held->key[k - 1], right = held->key[k];
            uint left_source = held->source[k - 1], right_source = held->source[k];
            bool swaps = (right < left) & !(heads >> k & 1);
            held->key[k - 1] = swaps ? right : left;
            held->key[k] = swaps ? left : right;
            held->source[k - 1] = swaps ? right_source : left_source;
            held->source[k] = swaps ? left_source : right_source;
        }
    }
}

// Each group sorts one job, the `chunks` first. A chunk goes where its merges will bring it home.
KERNEL sort_tiles(uint chunks, ulong room READS(jobs) READS(offsets) COLUMN_PARAMETERS) {
    COLUMN_POINTERS
    READER(jobs, job_t)
    READER(offsets, offset_t)
    local merge_space space;
    local uint heads[GROUP];
    local uint2 spans[GROUP];
    job_t job = jobs[GROUP_ID < chunks ? GROUP_ID : room - 1 - (GROUP_ID - chunks)];

    // Phase 1: load the keys, and note where segments start. Each unused place counts as one.
    load_keys(&space, keys + job.start, job.count, TILE, 0 ORDER_ARGUMENTS);
    heads[ITEM] = ~0u << min(job.count - min(job.count, FIRST_PLACE), (uint)ITEMS);
    spans[ITEM] = span_at_first_place(job, offsets);
    SYNC_GROUP();
    for (uint segment = ITEM; segment < job.segments; segment += GROUP) {
        uint place = offsets[job.first_segment + segment] - job.start;
        if (place < job.count) atomic_or(&heads[place / ITEMS], 1u << place % ITEMS);
    }
    // The keys may be stored where other work-items have loaded them.
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    // Phase 2: each work-item sorts its own places.
    held_keys held;
    UNROLL for (uint k = 0; k < ITEMS; k++) {
        held.key[k] = SNAPSHOT(key_t, space.key[FIRST_PLACE + k]);
        held.source[k] = FIRST_PLACE + k;
    }
    sort_held(&held, heads[ITEM]);
    put_back(&held, &space, 0, TILE);
    SYNC_GROUP();

    // Phase 3: merge parts of `width` work-items. Only the segment that lies in both has to move.
    NO_UNROLL for (uint width = 1; width < GROUP; width *= 2) {
        uint middle_item = (ITEM & ~(width - 1)) | width, middle = middle_item * ITEMS;
        uint2 span = spans[middle_item];
        uint low = max(span.x, middle - width * ITEMS), high = min(span.y, middle + width * ITEMS);
        bool merges = (low < middle) & (FIRST_PLACE < high) & (FIRST_PLACE + ITEMS > low);
        if (merges) merge_parts(&held, &space, low, middle, high);
        SYNC_GROUP();
        if (merges) put_back(&held, &space, low, high);
        SYNC_GROUP();
    }

    // Phase 4: store.
    bool goes_home = merges_for(job.whole) % 2 == 0;
    store_keys(&space, (goes_home ? keys : spare_keys) + job.start, job.count ORDER_ARGUMENTS);
    move_payloads(&space, payloads + job.start, (goes_home ? payloads : spare_payloads) + job.start,
                  job.count, TILE, 0);
}

// The two sorted parts whose merge in some pass has a chunk's places.
typedef struct {
    ulong start;
    // The keys in each part, and those of the merge that come before the chunk.
    uint earlier, later, made;
    bool is_due, comes_from_home;
} merge_t;

INLINE merge_t merge_of(job_t chunk, uint pass) {
    uint width = (uint)TILE << pass, merges = merges_for(chunk.whole);
    merge_t merge;
    merge.made = (chunk.before / TILE & ((2u << pass) - 1)) * TILE;
    merge.start = chunk.start - merge.made;
    uint left = chunk.whole - (chunk.before - merge.made);
    merge.earlier = min(width, left);
    merge.later = min(width, left - merge.earlier);
    merge.is_due = pass < merges;
    merge.comes_from_home = (merges - pass) % 2 == 0;
    return merge;
}

// Each work-item finds where in the earlier part one of the `chunks` starts.
KERNEL find_splits(uint chunks, uint pass READS(jobs) WRITES(splits) COLUMN_PARAMETERS) {
    COLUMN_POINTERS
    READER(jobs, job_t)
    WRITER(splits, uint)
    size_t chunk = get_global_id(0);
    if (chunk >= chunks) return;
    merge_t merge = merge_of(jobs[chunk], pass);
    if (!merge.is_due) return;
    global const key_t *from = (merge.comes_from_home ? keys : spare_keys) + merge.start;
#define GLOBAL_KEY(place) ENCODE(from[place])
    FIND_SPLIT(split, merge.made, merge.earlier, merge.later, GLOBAL_KEY)
    splits[chunk] = split;
}

// Each group makes the places of one chunk, after `find_splits` with the same arguments.
KERNEL merge_chunks(uint chunks, uint pass READS(jobs) WRITES(splits) COLUMN_PARAMETERS) {
    COLUMN_POINTERS
    READER(jobs, job_t)
    READER(splits, uint)
    local merge_space space;
    job_t chunk = jobs[GROUP_ID];
    merge_t merge = merge_of(chunk, pass);
    if (!merge.is_due) return;

    // Phase 1: load the chunk's share of each part.
    bool is_last = merge.made + chunk.count == merge.earlier + merge.later;
    uint split = splits[GROUP_ID], middle = (is_last ? merge.earlier : splits[GROUP_ID + 1]) - split;
    uint gap = merge.earlier + merge.made - 2 * split - middle;
    ulong start = merge.start + split;
    bool is_home = merge.comes_from_home;
    load_keys(&space, (is_home ? keys : spare_keys) + start, chunk.count, middle,
              gap ORDER_ARGUMENTS);
    SYNC_GROUP();

    // Phase 2: merge them.
    held_keys held;
    if (FIRST_PLACE < chunk.count) merge_parts(&held, &space, 0, middle, chunk.count);
    SYNC_GROUP();
    put_back(&held, &space, 0, chunk.count);
    SYNC_GROUP();

    // Phase 3: store.
    store_keys(&space, (is_home ? spare_keys : keys) + chunk.start, chunk.count ORDER_ARGUMENTS);
    move_payloads(&space, (is_home ? payloads : spare_payloads) + start,
                  (is_home ? spare_payloads : payloads) + chunk.start, chunk.count, middle, gap);
}
