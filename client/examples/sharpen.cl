/* Sharpens an 8-bit picture where a mask says so. An amount of 256 adds the detail once more. */
LT_KERNEL(sharpen, LT_IN(src), LT_IN(mask), LT_OUT(dst), LT_ARG(int, amount)) {
    int strength = amount * lt_read(mask, 0) >> 8;

    LT_EACH_CHANNEL (src, c) {
        int here = lt_read(src, c);
        int around = lt_read_near(src, c, -1, 0) + lt_read_near(src, c, 1, 0) +
                     lt_read_near(src, c, 0, -1) + lt_read_near(src, c, 0, 1);
        lt_write(dst, c, clamp(here + (strength * (4 * here - around) >> 10), 0, 255));
    }
}
