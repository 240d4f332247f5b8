// Smears filtered projections back over the slices, as scikit-image's `iradon` does.
// benchmarks/tomography.py builds this same text as CUDA C, so it keeps to what both languages have.

// A work-item sums one pixel of this many slices, which share its place on the detector.
#define SLICES 8

// `filtered` has the shape [angles, rows, width], and `slices` has [rows, side, side].
// `directions` has the cosine and the sine of each angle.
kernel void back_project(global float* restrict slices, global const float* restrict filtered,
                         global const float2* restrict directions, int angles, int rows, int width,
                         int side) {
    if (get_global_id(0) >= side || get_global_id(1) >= side) return;
    if (get_global_id(2) * SLICES >= rows) return;
    int x = get_global_id(0), y = get_global_id(1), first = get_global_id(2) * SLICES;
    int last = min(SLICES, rows - first) - 1;
    float radius = side / 2, right = x - radius, down = y - radius;

    // Outside this circle, some projections have not seen the pixel.
    int seen_by = right * right + down * down <= radius * radius ? angles : 0;
    float sums[SLICES] = {0};
    for (int angle = 0; angle < seen_by; angle++) {
        float2 direction = directions[angle];
        float place = radius + right * direction.x - down * direction.y;
        place = fmin(fmax(place, 0.0f), (float)(width - 2));
        int column = (int)place;
        float part = place - column;
        global const float* line = filtered + ((size_t)angle * rows + first) * width + column;
#pragma unroll
        for (int k = 0; k < SLICES; k++) {
            global const float* pair = line + min(k, last) * width;
            sums[k] += (1 - part) * pair[0];
            sums[k] += part * pair[1];
        }
    }
#pragma unroll
    for (int k = 0; k < SLICES; k++) {
        if (k <= last) slices[((size_t)(first + k) * side + y) * side + x] = sums[k];
    }
}
