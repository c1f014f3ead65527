/* Moves each pixel by a flow field, with bilinear interpolation. */
LT_KERNEL(warp, LT_IN(src), LT_IN(src_flow), LT_OUT(dst)) {
    float u = 4 * lt_read(src_flow, 0), v = 4 * lt_read(src_flow, 1);
    float left = floor(u), top = floor(v), right = u - left, below = v - top;
    int x = lt_x + (int)left, y = lt_y + (int)top;
    float upper = (1 - right) * lt_read_at(src, 0, x, y) + right * lt_read_at(src, 0, x + 1, y);
    float lower =
        (1 - right) * lt_read_at(src, 0, x, y + 1) + right * lt_read_at(src, 0, x + 1, y + 1);

    lt_write(dst, 0, (1 - below) * upper + below * lower);
}
