/* The median of 3x3 pixels in each channel of an 8-bit picture. With each column sorted, it is the
 * middle one of the largest low, the middle centre and the smallest high. */
static uchar middle(uchar a, uchar b, uchar c) {
    return max(min(a, b), min(max(a, b), c));
}

LT_KERNEL(median, LT_IN(src), LT_OUT(dst)) {
    LT_EACH_CHANNEL (src, c) {
        uchar low = 0, high = 255, centre[3];
        LT_UNROLL
        for (int dx = -1; dx <= 1; dx++) {
            uchar above = lt_read_near(src, c, dx, -1), level = lt_read_near(src, c, dx, 0);
            uchar below = lt_read_near(src, c, dx, 1);
            low = max(low, min(min(above, level), below));
            high = min(high, max(max(above, level), below));
            centre[dx + 1] = middle(above, level, below);
        }
        lt_write(dst, c, middle(low, middle(centre[0], centre[1], centre[2]), high));
    }
}
