/* Adds a pixel and its direct neighbours along the first three axes, and takes an eighth. */
LT_KERNEL(stencil, LT_IN(src), LT_OUT(dst)) {
    LT_EACH_CHANNEL (src, c) {
        lt_wide(src) sum = lt_read(src, c);
        sum += lt_read_near(src, c, -1);
        sum += lt_read_near(src, c, 1);
        if (lt_rank(src) > 1) {
            sum += lt_read_near(src, c, 0, -1);
            sum += lt_read_near(src, c, 0, 1);
        }
        if (lt_rank(src) > 2) {
            sum += lt_read_near(src, c, 0, 0, -1);
            sum += lt_read_near(src, c, 0, 0, 1);
        }
        lt_write(dst, c, sum / 8);
    }
}
