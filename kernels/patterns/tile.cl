/* Adds the 5x5 pixels around each one, and takes a thirty-second. */
LT_KERNEL(tile, LT_IN_TILED(src, 2, 2), LT_OUT(dst)) {
    LT_EACH_CHANNEL (src, c) {
        lt_wide(src) sum = 0;
        LT_UNROLL
        for (int dx = -2; dx <= 2; dx++) {
            lt_wide(src) column = 0;
            LT_UNROLL
            for (int dy = -2; dy <= 2; dy++)
                column += lt_read_near(src, c, dx, dy);
            sum += column;
        }
        lt_write(dst, c, sum / 32);
    }
}
