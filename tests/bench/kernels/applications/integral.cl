/* The downward half of a summed-area table. */
LT_COLUMN_KERNEL(integral, uint, LT_IN(src), LT_OUT(dst)) {
    *lt_state += lt_read(src, 0);
    lt_write(dst, 0, *lt_state);
}
