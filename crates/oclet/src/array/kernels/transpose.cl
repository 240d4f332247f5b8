// Runs the steps on a tile for each group, where some inputs lie closest along Y_AXIS and the
// outputs along the last axis. Those inputs, which STAGED(X) lists as X(array, type, PLACE), are
// read along Y_AXIS into local memory, and the steps then go along the last axis.

#define X_AXIS (RANK - 1)

// The padding puts a column's elements, or those of a few short columns, in different banks.
#define PITCH (TILE_X + (TILE_Y < 32 && TILE_X >= 128 ? 32 / TILE_Y : 1))

#define DECLARE_TILE(array, type, PLACE) local type array##_tile[TILE_Y * PITCH];
#define FETCH(array, type, PLACE) STEP(type, array##_held, ROWS, 1, array[PLACE(r, 0)])
#define STAGE(array, type, PLACE) EACH_ROW(ROWS) array##_tile[spot[r]] = array##_held[r][0];

// Makes row r the element of the tile at (x, y).
#define PLACE_ROW(r, x, y)                                                     \
    UNROLL for (int axis = 0; axis < RANK; axis++) at[r][axis] = corner[axis]; \
    at[r][X_AXIS] += (x);                                                      \
    at[r][Y_AXIS] += (y);                                                      \
    spot[r] = (y) * PITCH + (x);

KERNEL NAME(ulong x_len, ulong y_len AXIS_PARAMETERS INPUT_PARAMETERS OUTPUT_PARAMETERS) {
    STAGED(DECLARE_TILE)
    POINTERS
    const ulong counts[RANK] = AXIS_COUNTS;
    position_t corner[RANK], at[ROWS][RANK];
    int spot[ROWS];
    bool is_inside[ROWS];
    split_index(corner, get_group_id(0), counts, 0, RANK);
    corner[X_AXIS] *= TILE_X;
    corner[Y_AXIS] *= TILE_Y;
    const int width = min((position_t)x_len - corner[X_AXIS], (position_t)TILE_X);
    const int height = min((position_t)y_len - corner[Y_AXIS], (position_t)TILE_Y);

#if CPU
    is_inside[0] = true;
    for (int x = 0; x < width; x++) {
        for (int y = 0; y < height; y++) {
            PLACE_ROW(0, x, y)
            STAGED(FETCH)
            STAGED(STAGE)
        }
    }
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            PLACE_ROW(0, x, y)
            BODY(1, 1)
        }
    }
#else
    // Read along Y_AXIS. Past the array's edge its last elements are read again, so that all loads
    // can be in flight at once. Each still goes to a spot of its own.
    EACH_ROW(ROWS) {
        int x = (ITEM + r * GROUP) / TILE_Y, y = (ITEM + r * GROUP) % TILE_Y;
        PLACE_ROW(r, min(x, width - 1), min(y, height - 1))
        spot[r] = y * PITCH + x;
    }
    STAGED(FETCH)
    STAGED(STAGE)
    SYNC_GROUP();

    // Compute along the last axis. If a work-item's first element is outside, so are all.
    const int first_x = ITEM % TILE_X, first_y = ITEM / TILE_X;
    if (first_x < width && first_y < height) {
        EACH_ROW(ROWS) {
            int x = (ITEM + r * GROUP) % TILE_X, y = (ITEM + r * GROUP) / TILE_X;
            is_inside[r] = x < width && y < height;
            PLACE_ROW(r, is_inside[r] ? x : first_x, is_inside[r] ? y : first_y)
        }
        BODY(ROWS, 1)
    }
#endif
}
