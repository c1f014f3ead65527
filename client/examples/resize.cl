/* A bilinear resize of an 8-bit picture of up to 32,767 pixels a side. A step is the source pixels
 * for each pixel of the result, in 16.16 fixed point. */
LT_KERNEL(resize, LT_IN(src), LT_OUT(dst), LT_ARG(int, step_x), LT_ARG(int, step_y)) {
    int u = (int)lt_x * step_x + step_x / 2 - 32768, v = (int)lt_y * step_y + step_y / 2 - 32768;
    int x = u >> 16, right = (u >> 8) & 255;
    int y = v >> 16, below = (v >> 8) & 255;

    LT_EACH_CHANNEL (src, c) {
        int top = (256 - right) * lt_read_at(src, c, x, y) + right * lt_read_at(src, c, x + 1, y);
        int bottom =
            (256 - right) * lt_read_at(src, c, x, y + 1) + right * lt_read_at(src, c, x + 1, y + 1);
        lt_write(dst, c, ((256 - below) * top + below * bottom + 32768) >> 16);
    }
}
