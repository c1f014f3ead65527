/* Adds all pixels into one total per channel. */
LT_SUM_KERNEL(reduce, LT_IN(src), LT_SUM(total)) {
    LT_EACH_CHANNEL (src, c)
        lt_add(total, c, lt_read(src, c));
}
