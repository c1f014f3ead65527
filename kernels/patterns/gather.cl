/* Reads at computed positions: a scattered look-up in 1D, else a turn by 30 degrees about the
 * centre. Fixed point makes the positions the same on every device. */
LT_KERNEL(gather, LT_IN(src), LT_OUT(dst)) {
    lt_index x, y = 0;

    if (lt_rank(src) == 1) {
        x = (lt_index)mul_hi((ulong)((uint)lt_x * 0x9e3779b9U) << 32, (ulong)lt_width(src));
    } else {
        /* Past a million pixels from the centre the products wrap, which only moves the read. */
        uint dx = lt_x - (lt_width(src) >> 1), dy = lt_y - (lt_height(src) >> 1);
        x = (lt_width(src) >> 1) + ((int)(dx * 887 - dy * 512) >> 10);
        y = (lt_height(src) >> 1) + ((int)(dx * 512 + dy * 887) >> 10);
    }
    LT_EACH_CHANNEL (src, c)
        lt_write(dst, c, lt_read_at(src, c, x, y));
}
