// One explicit step of the heat equation on a strip of `rows` rows, with a halo row above and
// below. Whatever lies outside the plate stays at zero.
kernel void diffuse(global const float* old, global float* new, uint nx, uint rows, float rate) {
    size_t x = get_global_id(0), row = get_global_id(1);
    if (x >= nx || row >= rows) return;

    size_t at = (row + 1) * nx + x;
    float left = x > 0 ? old[at - 1] : 0;
    float right = x + 1 < nx ? old[at + 1] : 0;
    new[at] = old[at] + rate * (left + right + old[at - nx] + old[at + nx] - 4 * old[at]);
}
