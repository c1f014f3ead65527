/* RGB to NV12 (BT.601, studio range) at an even size. A work-item takes 2x2 pixels. */
kernel void nv12(global const uchar *restrict src, global uchar2 *restrict chroma,
                 global uchar *restrict luma, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width / 2 || y >= height / 2)
        return;
    int3 sum = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        int at = (2 * y + i / 2) * width + 2 * x + i % 2;
        int3 rgb = convert_int3(vload3(at, src));
        luma[at] = 16 + ((66 * rgb.x + 129 * rgb.y + 25 * rgb.z + 128) >> 8);
        sum += rgb;
    }
    int u = 128 + ((-38 * sum.x - 74 * sum.y + 112 * sum.z + 512) >> 10);
    int v = 128 + ((112 * sum.x - 94 * sum.y - 18 * sum.z + 512) >> 10);
    chroma[y * (width / 2) + x] = (uchar2)((uchar)u, (uchar)v);
}
