// A grid of nx × ny cells, stored row by row.
#pragma once

typedef float real;

// The cell at (x, y). One beyond an edge is the cell on it, so no heat leaves the grid.
real cell(global const real* grid, int x, int y, uint nx, uint ny) {
    return grid[(size_t)clamp(y, 0, (int)ny - 1) * nx + clamp(x, 0, (int)nx - 1)];
}
