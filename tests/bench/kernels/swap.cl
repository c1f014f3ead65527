/* RGB to BGR. */
LT_KERNEL(swap, LT_IN(src), LT_OUT(dst)) {
    LT_EACH_CHANNEL (dst, c)
        lt_write(dst, c, lt_read(src, 2 - c));
}
