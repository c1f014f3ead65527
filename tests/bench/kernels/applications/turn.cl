/* Turns a picture on its side, and inverts it. */
LT_KERNEL(turn, LT_IN_TRANSPOSED(src), LT_OUT(dst)) {
    LT_EACH_CHANNEL (src, c)
        lt_write(dst, c, 255 - lt_read(src, c));
}
