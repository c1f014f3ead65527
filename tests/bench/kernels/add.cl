/* Adds two 8-bit pictures and saturates, as cv::add does. */
LT_KERNEL(add, LT_IN(src_a), LT_IN(src_b), LT_OUT(dst)) {
    LT_EACH_CHANNEL (dst, c)
        lt_write(dst, c, min((int)lt_read(src_a, c) + (int)lt_read(src_b, c), 255));
}
