/* Exponential smoothing along each row. */
LT_ROW_KERNEL(decay, float, LT_IN(src), LT_OUT(dst)) {
    *lt_state = fma(0.75f, *lt_state, 0.25f * lt_read(src, 0));
    lt_write(dst, 0, *lt_state);
}
