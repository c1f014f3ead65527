/* A 13-point star in three dimensions. */
LT_KERNEL(star, LT_IN(src), LT_OUT(dst)) {
    float sum = 0.25f * lt_read(src, 0);

    LT_UNROLL
    for (int r = 1; r <= 2; r++)
        sum += (r == 1 ? 0.1f : 0.025f) *
               (lt_read_near(src, 0, -r, 0, 0) + lt_read_near(src, 0, r, 0, 0) +
                lt_read_near(src, 0, 0, -r, 0) + lt_read_near(src, 0, 0, r, 0) +
                lt_read_near(src, 0, 0, 0, -r) + lt_read_near(src, 0, 0, 0, r));
    lt_write(dst, 0, sum);
}
