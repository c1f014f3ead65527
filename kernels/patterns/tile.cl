/* Adds the 3x3 pixels around each one, and takes a sixteenth. */
LT_KERNEL(tile, LT_IN_TILED(src, 1, 1), LT_OUT(dst)) {
    LT_EACH_CHANNEL (src, c) {
        lt_wide(src) sum = 0;
        LT_UNROLL
        for (int dx = -1; dx <= 1; dx++) {
            lt_wide(src) column = lt_read_near(src, c, dx, -1);
            column += lt_read_near(src, c, dx, 0);
            column += lt_read_near(src, c, dx, 1);
            sum += column;
        }
        lt_write(dst, c, sum / 16);
    }
}
