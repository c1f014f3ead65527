/* The median of 3x3 pixels in each channel of an RGB picture. */
static uchar3 middle(uchar3 a, uchar3 b, uchar3 c) {
    return max(min(a, b), min(max(a, b), c));
}

kernel void median(global const uchar *restrict src, global uchar *restrict dst, int width,
                   int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    int above = max(y - 1, 0) * width, below = min(y + 1, height - 1) * width;
    uchar3 low = 0, high = 255, centre[3];
#pragma unroll
    for (int i = 0; i < 3; i++) {
        int column = clamp(x + i - 1, 0, width - 1);
        uchar3 a = vload3(above + column, src), b = vload3(y * width + column, src);
        uchar3 c = vload3(below + column, src);
        low = max(low, min(min(a, b), c));
        high = min(high, max(max(a, b), c));
        centre[i] = middle(a, b, c);
    }
    vstore3(middle(low, middle(centre[0], centre[1], centre[2]), high), y * width + x, dst);
}
