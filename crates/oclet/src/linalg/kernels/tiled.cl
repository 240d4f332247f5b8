// The product on a GPU. Each work-group makes one tile of C, of A_SIZE x B_SIZE.
//
// It walks along k in steps of DEPTH. The parts of A and B for a step are a "stage" in local memory,
// and later stages are on their way while one is multiplied. Each work-item keeps ITEM_ROWS x
// ITEM_COLUMNS sums, and reads its operands from a stage in "fragments", each FRAGMENT_DEPTH deep.
//
// The host (tiled.rs) also chooses how many STAGES there are, whether an operand is copied to them
// by cp.async (A_ASYNC, B_ASYNC), and whether the TENSOR cores multiply.
//
// A tile that would stick out of C is moved back to end at its edge, and stores only what the tile
// before it does not. So loads need no guards, unless C is smaller than a tile (A_SHORT, B_SHORT).

// The work-items form teams of 32, which are warps on NVIDIA's GPUs. Each team takes one rectangle
// of the tile, in which its lanes take turns at runs of rows and of columns.
#define LANE (ITEM % 32)
#define LANE_COLUMNS (32 / LANE_ROWS)
#define LANE_ROW (LANE / LANE_COLUMNS)
#define LANE_COLUMN (LANE % LANE_COLUMNS)
#define TEAMS_ACROSS (B_SIZE / (LANE_COLUMNS * ITEM_COLUMNS))
#define TEAM_ROW (ITEM / 32 / TEAMS_ACROSS * (LANE_ROWS * ITEM_ROWS))
#define TEAM_COLUMN (ITEM / 32 % TEAMS_ACROSS * (LANE_COLUMNS * ITEM_COLUMNS))
#define ROW_OF(i) \
    (TEAM_ROW + LANE_ROW * ROW_RUN + (i) / ROW_RUN * (LANE_ROWS * ROW_RUN) + (i) % ROW_RUN)
#define COLUMN_OF(j)                                                                           \
    (TEAM_COLUMN + LANE_COLUMN * COLUMN_RUN + (j) / COLUMN_RUN * (LANE_COLUMNS * COLUMN_RUN) + \
     (j) % COLUMN_RUN)

// Either gives the layout of a stage (staged_t, STAGE_LEN, PLACE, TRANSPOSES), `fragments`,
// `read_fragments` and `multiply`.
#if TENSOR
#include "tensor_cores.cl"
#else
#include "outer_products.cl"
#endif

#define MINE(name) a_##name
#define MY(name) A_##name
#include "staging.cl"
#undef MINE
#undef MY
#define MINE(name) b_##name
#define MY(name) B_##name
#include "staging.cl"

#define A_LEN STAGE_LEN(A_SIZE, A_ALONG_K)
#define B_LEN STAGE_LEN(B_SIZE, B_ALONG_K)
#define FRAGMENTS (DEPTH / FRAGMENT_DEPTH)

// With a PREFETCH of 2, all but a step's last two fragments stay in a loop, which keeps the compiler
// from reordering so much.
#define LOOPED (PREFETCH == 2 ? FRAGMENTS - 2 : 0)

// Tiles are taken in bands of this many rows, so that those that run together share their operands.
#define BAND 8

// cp.async needs compute capability 8.0, which the host has checked.
#if A_ASYNC || B_ASYNC
#define END_COPIES() __asm__ volatile("cp.async.commit_group;" ::: "memory")
#define AWAIT_NEXT_STAGE() __asm__ volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory")
#else
#define END_COPIES()
#define AWAIT_NEXT_STAGE()
#endif

// Takes a group for each tile of each slice of each product. k is not 0.
KERNEL multiply_tiles(PRODUCT_PARAMETERS) {
    local staged_t stages[STAGES * (A_LEN + B_LEN)] __attribute__((aligned(16)));
    local staged_t *a_stages = stages, *b_stages = stages + STAGES * A_LEN;

    // Phase 1: find the tile.
    uint down = PIECES(sizes.s0, A_SIZE), across = PIECES(sizes.s1, B_SIZE);
    uint job = GROUP_ID / (down * across), tile = GROUP_ID % (down * across);
    PRODUCT(p, job / (uint)SLICES, job % (uint)SLICES)
    uint band = tile / across / BAND * BAND, band_rows = min(down - band, (uint)BAND);
    uint in_band = tile - band * across;
    long own_row = (long)(band + in_band % band_rows) * A_SIZE;
    long own_column = (long)(in_band / band_rows) * B_SIZE;
    long first_row = A_SHORT ? own_row : min(own_row, p.m - A_SIZE);
    long first_column = B_SHORT ? own_column : min(own_column, p.n - B_SIZE);

    // Phase 2: fill the stages. The end of k goes first, since it alone may be a part of a step.
    int steps = PIECES(p.k, DEPTH);
    a_feed a;
    b_feed b;
    a_start(&a, p.a + first_row * p.a_outer, p.a_outer, p.a_k, p.m - first_row);
    b_start(&b, p.b + first_column * p.b_outer, p.b_outer, p.b_k, p.n - first_column);
    a_stage_end(&a, a_stages, p.k);
    b_stage_end(&b, b_stages, p.k);
    UNROLL for (int stage = 1; stage < STAGES; stage++) {
        if (stage <= A_LEAD && stage < steps) a_request(&a, a_stages + stage * A_LEN);
        if (stage <= B_LEAD && stage < steps) b_request(&b, b_stages + stage * B_LEN);
        END_COPIES();
    }
    SYNC_GROUP();

    // Phase 3: multiply. With PREFETCH, each fragment is read while the one before it is used.
    sum_t sums[ITEM_ROWS][ITEM_COLUMNS];
    UNROLL for (int i = 0; i < ITEM_ROWS; i++)
        UNROLL for (int j = 0; j < ITEM_COLUMNS; j++) sums[i][j] = 0;
    fragments now, next;
    uint stage = 0;
    if (PREFETCH) read_fragments(&next, a_stages, b_stages, 0);
    NO_UNROLL for (int left = steps - 1; left >= 0; left--) {
        NO_UNROLL for (int f = 0; f < LOOPED; f += 2) {
            UNROLL for (int ahead = 1; ahead <= 2; ahead++) {
                now = next;
                read_fragments(&next, a_stages + stage * A_LEN, b_stages + stage * B_LEN, f + ahead);
                multiply(sums, &now);
            }
        }
        UNROLL for (int f = LOOPED; f < FRAGMENTS; f++) {
            if (PREFETCH) now = next;
            else read_fragments(&now, a_stages + stage * A_LEN, b_stages + stage * B_LEN, f);
            if (f == FRAGMENTS - 1) {
                // The stage's last fragment is in registers, so the stage can be filled again.
                uint following = stage == STAGES - 1 ? 0 : stage + 1;
                a_deliver(&a, a_stages + following * A_LEN);
                b_deliver(&b, b_stages + following * B_LEN);
                AWAIT_NEXT_STAGE();
                SYNC_GROUP();
                if (left > A_LEAD) a_request(&a, a_stages + stage * A_LEN);
                if (left > B_LEAD) b_request(&b, b_stages + stage * B_LEN);
                END_COPIES();
                stage = following;
            }
            if (PREFETCH)
                read_fragments(&next, a_stages + stage * A_LEN, b_stages + stage * B_LEN,
                               (f + 1) % FRAGMENTS);
            multiply(sums, &now);
        }
    }

    // Phase 4: store.
    int rows = min(p.m - first_row, (long)A_SIZE), columns = min(p.n - first_column, (long)B_SIZE);
    int skipped_rows = own_row - first_row, skipped_columns = own_column - first_column;
    p.c += first_row * p.c_row + first_column * p.c_column;
    UNROLL for (int i = 0; i < ITEM_ROWS; i++) {
        UNROLL for (int j = 0; j < ITEM_COLUMNS; j += C_PACK) {
            int row = ROW_OF(i), column = COLUMN_OF(j);
            if (row >= skipped_rows && row < rows && column >= skipped_columns && column < columns)
                store_sums(&p, row, column, &sums[i][j]);
        }
    }
}
