/* Reads at computed positions: a scattered look-up in 1D, else a turn by 30 degrees about the
 * centre. Fixed point makes the positions the same on every device. */
LT_KERNEL(gather, LT_IN(src), LT_OUT(dst)) {
    lt_index x, y = 0;

    if (lt_rank(src) == 1) {
        x = (lt_index)mul_hi((lt_uindex)lt_x * (lt_uindex)0x9e3779b97f4a7c15,
                             (lt_uindex)lt_width(src));
    } else {
        lt_index dx = lt_x - lt_width(src) / 2, dy = lt_y - lt_height(src) / 2;
        x = lt_width(src) / 2 + (lt_index)(((long)dx * 56756 - (long)dy * 32768) >> 16);
        y = lt_height(src) / 2 + (lt_index)(((long)dx * 32768 + (long)dy * 56756) >> 16);
    }
    LT_EACH_CHANNEL (src, c)
        lt_write(dst, c, lt_read_at(src, c, x, y));
}
