/* A 5x5 binomial blur of an 8-bit picture in two passes. `mid` keeps the unrounded sums. */
static int blur(int a, int b, int c, int d, int e) {
    return a + e + 4 * (b + d) + 6 * c;
}

LT_KERNEL(across, LT_IN(src), LT_OUT(mid)) {
    LT_EACH_CHANNEL (src, c) {
        int sum = blur(lt_read_near(src, c, -2, 0), lt_read_near(src, c, -1, 0), lt_read(src, c),
                       lt_read_near(src, c, 1, 0), lt_read_near(src, c, 2, 0));
        lt_write(mid, c, sum);
    }
}

LT_KERNEL(down, LT_IN(mid), LT_OUT(dst)) {
    LT_EACH_CHANNEL (mid, c) {
        int sum = blur(lt_read_near(mid, c, 0, -2), lt_read_near(mid, c, 0, -1), lt_read(mid, c),
                       lt_read_near(mid, c, 0, 1), lt_read_near(mid, c, 0, 2));
        lt_write(dst, c, (sum + 128) >> 8);
    }
}
