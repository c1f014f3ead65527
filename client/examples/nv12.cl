/* RGB to NV12 (BT.601, studio range). The kernel runs over `chroma`, and each of its pixels stands
 * for 2x2 of `src` and of `luma`. */
LT_KERNEL(nv12, LT_IN_BLOCK(src, 2, 2), LT_OUT(chroma), LT_OUT_BLOCK(luma, 2, 2)) {
    int red = 0, green = 0, blue = 0;

    LT_UNROLL
    for (int i = 0; i < 4; i++) {
        int dx = i % 2, dy = i / 2;
        int r = lt_read_near(src, 0, dx, dy), g = lt_read_near(src, 1, dx, dy);
        int b = lt_read_near(src, 2, dx, dy);
        lt_write_block(luma, 0, dx, dy, 16 + ((66 * r + 129 * g + 25 * b + 128) >> 8));
        red += r;
        green += g;
        blue += b;
    }
    lt_write(chroma, 0, 128 + ((-38 * red - 74 * green + 112 * blue + 512) >> 10));
    lt_write(chroma, 1, 128 + ((112 * red - 94 * green - 18 * blue + 512) >> 10));
}
