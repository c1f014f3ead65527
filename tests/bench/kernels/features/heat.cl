LT_KERNEL(heat, LT_IN(src), LT_OUT(dst)) {
    float around = lt_read_near(src, 0, -1, 0) + lt_read_near(src, 0, 1, 0) +
                   lt_read_near(src, 0, 0, -1) + lt_read_near(src, 0, 0, 1);

    lt_write(dst, 0, 0.125f * around + 0.5f * lt_read(src, 0));
}
