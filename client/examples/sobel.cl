/* The strength of the edges in each channel of an 8-bit picture. */
LT_KERNEL(sobel, LT_IN(src), LT_OUT(dst)) {
    LT_EACH_CHANNEL (src, c) {
        int falling = lt_read_near(src, c, 1, 1) - lt_read_near(src, c, -1, -1);
        int rising = lt_read_near(src, c, 1, -1) - lt_read_near(src, c, -1, 1);
        int across = lt_read_near(src, c, 1, 0) - lt_read_near(src, c, -1, 0);
        int down = lt_read_near(src, c, 0, 1) - lt_read_near(src, c, 0, -1);
        uint strength = abs(falling + rising + 2 * across) + abs(falling - rising + 2 * down);
        lt_write(dst, c, min(strength, 255u));
    }
}
