/* A bilinear resize of an RGB picture. The steps are source pixels in 16.16 fixed point. */
kernel void resize(global const uchar *restrict src, global uchar *restrict dst, int src_width,
                   int src_height, int width, int height, int step_x, int step_y) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    int u = x * step_x + step_x / 2 - 32768, v = y * step_y + step_y / 2 - 32768;
    int x0 = clamp(u >> 16, 0, src_width - 1), x1 = clamp((u >> 16) + 1, 0, src_width - 1);
    int y0 = clamp(v >> 16, 0, src_height - 1), y1 = clamp((v >> 16) + 1, 0, src_height - 1);
    int right = (u >> 8) & 255, below = (v >> 8) & 255;

    int3 top = (256 - right) * convert_int3(vload3(y0 * src_width + x0, src)) +
               right * convert_int3(vload3(y0 * src_width + x1, src));
    int3 bottom = (256 - right) * convert_int3(vload3(y1 * src_width + x0, src)) +
                  right * convert_int3(vload3(y1 * src_width + x1, src));
    int3 sum = (256 - below) * top + below * bottom;
    vstore3(convert_uchar3((sum + 32768) >> 16), y * width + x, dst);
}
