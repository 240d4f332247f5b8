#include "grid.h"

// One explicit step of the heat equation. It is stable for a rate of up to 0.25.
kernel void diffuse(global const real* old, global real* new, uint nx, uint ny, real rate) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= nx || y >= ny) return;

    real here = cell(old, x, y, nx, ny);
    real around = cell(old, x - 1, y, nx, ny) + cell(old, x + 1, y, nx, ny)
                + cell(old, x, y - 1, nx, ny) + cell(old, x, y + 1, nx, ny);
    new[(size_t)y * nx + x] = here + rate * (around - 4 * here);
}
