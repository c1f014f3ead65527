/* The largest of each 2x2 pixels. */
LT_KERNEL(pool, LT_IN_BLOCK(src, 2, 2), LT_OUT(dst)) {
    LT_EACH_CHANNEL (src, c)
        lt_write(dst, c,
                 fmax(fmax(lt_read(src, c), lt_read_near(src, c, 1, 0)),
                      fmax(lt_read_near(src, c, 0, 1), lt_read_near(src, c, 1, 1))));
}
