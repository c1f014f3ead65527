LT_SUM_KERNEL(maximum, LT_IN(src), LT_MAXIMUM(top)) {
    lt_maximum(top, 0, lt_read(src, 0));
}
