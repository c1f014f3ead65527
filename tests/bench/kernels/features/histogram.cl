LT_SUM_KERNEL(histogram, LT_IN(src), LT_ACCUMULATOR(bins)) {
    lt_add_at(bins, 0, 1, lt_read(src, 0));
}
