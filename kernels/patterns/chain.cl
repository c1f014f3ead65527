/* Two kernels, the second gathering from what the first wrote. */
LT_KERNEL(produce, LT_IN(src), LT_OUT(mid)) {
    LT_EACH_CHANNEL (src, c)
        lt_write(mid, c, lt_read(src, c) + 1);
}

/* Reads along a slant: backwards in 1D, else sheared by a half along both axes. */
LT_KERNEL(consume, LT_IN(mid), LT_OUT(dst)) {
    lt_index x = lt_width(mid) - 1 - lt_x, y = 0;

    if (lt_rank(mid) > 1) {
        x = lt_x - ((lt_y - lt_height(mid) / 2) >> 1);
        y = lt_y + ((lt_x - lt_width(mid) / 2) >> 1);
    }
    LT_EACH_CHANNEL (mid, c)
        lt_write(dst, c, lt_read_at(mid, c, x, y));
}
