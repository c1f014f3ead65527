/* Lays one RGBA picture over another. */
LT_KERNEL(blend, LT_IN(src), LT_IN(src_under), LT_OUT(dst)) {
    int alpha = lt_read(src, 3);

    LT_EACH_CHANNEL (src, c)
        lt_write(dst, c, (alpha * lt_read(src, c) + (256 - alpha) * lt_read(src_under, c)) >> 8);
}
