// Transposes a matrix, one tile of TILE x TILE for each work-group, which is TILE wide. A spare
// column (PAD) can keep the reads of one column off a single bank of local memory.
kernel void transpose(global T *output, global const T *input, uint rows, uint columns) {
    local T tile[TILE][TILE + PAD];
    ulong top = get_group_id(1) * TILE, left = get_group_id(0) * TILE;
    uint x = get_local_id(0);

    for (uint y = get_local_id(1); y < TILE; y += get_local_size(1))
        if (top + y < rows && left + x < columns) tile[y][x] = input[(top + y) * columns + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint y = get_local_id(1); y < TILE; y += get_local_size(1))
        if (left + y < columns && top + x < rows) output[(left + y) * rows + top + x] = tile[x][y];
}
