LT_SUM_KERNEL(total, LT_IN(src), LT_SUM(sum)) {
    lt_add(sum, 0, lt_read(src, 0));
}
