// One pass of a Gaussian blur, along `direction`. The sampler repeats the edge beyond the image.
kernel void blur(read_only image2d_t source, write_only image2d_t target, sampler_t edge,
                 int2 direction, float sigma) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (any(at >= get_image_dim(target))) return;

    // Colours count in proportion to their alpha, so that transparent pixels do not bleed.
    int radius = (int)ceil(3.0f * sigma);
    float4 sum = 0.0f;
    float total = 0.0f;
    for (int i = -radius; i <= radius; i++) {
        float weight = exp(-0.5f * i * i / (sigma * sigma));
        float4 pixel = read_imagef(source, edge, at + i * direction);
        sum += weight * (float4)(pixel.xyz * pixel.w, pixel.w);
        total += weight;
    }
    float3 color = sum.w > 0.0f ? sum.xyz / sum.w : (float3)(0.0f);
    write_imagef(target, at, (float4)(color, sum.w / total));
}
