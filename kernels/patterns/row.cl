/* A running sum along each row. */
LT_ROW_KERNEL(row, lt_pixel(src), LT_IN(src), LT_OUT(dst)) {
    LT_EACH_CHANNEL (src, c) {
        lt_state->channel[c] += lt_read(src, c);
        lt_write(dst, c, lt_state->channel[c]);
    }
}
