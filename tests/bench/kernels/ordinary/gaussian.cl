/* A 5x5 binomial blur of an RGB picture in two passes. */
constant ushort weights[5] = {1, 4, 6, 4, 1};

kernel void across(global const uchar *restrict src, global ushort *restrict mid, int width,
                   int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    ushort3 sum = 0;
#pragma unroll
    for (int i = 0; i < 5; i++)
        sum += weights[i] * convert_ushort3(vload3(y * width + clamp(x + i - 2, 0, width - 1), src));
    vstore3(sum, y * width + x, mid);
}

kernel void down(global const ushort *restrict mid, global uchar *restrict dst, int width,
                 int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    ushort3 sum = 128;
#pragma unroll
    for (int i = 0; i < 5; i++)
        sum += weights[i] * vload3(clamp(y + i - 2, 0, height - 1) * width + x, mid);
    vstore3(convert_uchar3(sum >> (ushort)8), y * width + x, dst);
}
