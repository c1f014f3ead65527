/* A 3x3 filter on each of many channels, with a gain for each. */
LT_KERNEL(depthwise, LT_IN(src), LT_OUT(dst)) {
    LT_EACH_CHANNEL (src, c) {
        float sum = 0;

        LT_UNROLL
        for (int i = 0; i < 9; i++)
            sum += (i + 1) * lt_read_near(src, c, i % 3 - 1, i / 3 - 1);
        lt_write(dst, c, sum * (c + 1));
    }
}
