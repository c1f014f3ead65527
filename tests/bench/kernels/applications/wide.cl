/* A 15-tap triangle filter along the rows of an 8-bit picture. */
LT_KERNEL(wide, LT_IN(src), LT_OUT(dst)) {
    int sum = 32;

    LT_UNROLL
    for (int dx = -7; dx <= 7; dx++)
        sum += (8 - (dx < 0 ? -dx : dx)) * lt_read_near(src, 0, dx, 0);
    lt_write(dst, 0, sum >> 6);
}
