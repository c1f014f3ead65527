/* Reads all channels of a pixel and writes them all. */
LT_KERNEL(map, LT_IN(src), LT_OUT(dst)) {
    LT_EACH_CHANNEL (src, c)
        lt_write(dst, c, lt_read(src, c) + 1);
}
