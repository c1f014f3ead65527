/* Reads the first channel and writes it to an array of its own. */
LT_KERNEL(channel, LT_IN(src), LT_OUT(dst)) {
    lt_write(dst, 0, lt_read(src, 0));
}
