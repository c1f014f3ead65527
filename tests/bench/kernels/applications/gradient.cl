/* Central differences, in two channels. */
LT_KERNEL(gradient, LT_IN(src), LT_OUT(dst)) {
    lt_write(dst, 0, lt_read_near(src, 0, 1, 0) - lt_read_near(src, 0, -1, 0));
    lt_write(dst, 1, lt_read_near(src, 0, 0, 1) - lt_read_near(src, 0, 0, -1));
}
