/* Swaps the first two axes. */
LT_KERNEL(transpose, LT_IN_TRANSPOSED(src), LT_OUT(dst)) {
    LT_EACH_CHANNEL (src, c)
        lt_write(dst, c, lt_read(src, c));
}
