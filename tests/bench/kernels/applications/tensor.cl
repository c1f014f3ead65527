/* Scales an 8-bit picture into half floats, as a neural network takes it. */
LT_KERNEL(tensor, LT_IN(src), LT_OUT(dst)) {
    LT_EACH_CHANNEL (src, c)
        lt_write(dst, c, (lt_read(src, c) - 100 - 10 * c) * 0x1p-6f);
}
