/* A running sum down each column. */
LT_COLUMN_KERNEL(column, lt_pixel(src), LT_IN(src), LT_OUT(dst)) {
    LT_EACH_CHANNEL (src, c) {
        lt_state->channel[c] += lt_read(src, c);
        lt_write(dst, c, lt_state->channel[c]);
    }
}
