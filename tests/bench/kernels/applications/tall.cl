/* A 15-tap triangle filter down the columns of an 8-bit picture. */
LT_KERNEL(tall, LT_IN(src), LT_OUT(dst)) {
    int sum = 32;

    LT_UNROLL
    for (int dy = -7; dy <= 7; dy++)
        sum += (8 - (dy < 0 ? -dy : dy)) * lt_read_near(src, 0, 0, dy);
    lt_write(dst, 0, sum >> 6);
}
