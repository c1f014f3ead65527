/* Bilinear interpolation of an RGGB mosaic. */
LT_KERNEL(demosaic, LT_IN(src), LT_OUT(dst)) {
    int own = lt_read(src, 0);
    int across = lt_read_near(src, 0, -1, 0) + lt_read_near(src, 0, 1, 0);
    int down = lt_read_near(src, 0, 0, -1) + lt_read_near(src, 0, 0, 1);
    int corners = lt_read_near(src, 0, -1, -1) + lt_read_near(src, 0, 1, -1) +
                  lt_read_near(src, 0, -1, 1) + lt_read_near(src, 0, 1, 1);
    bool odd_x = lt_x & 1, odd_y = lt_y & 1;

    lt_write(dst, 0, odd_y ? (odd_x ? corners >> 2 : down >> 1) : (odd_x ? across >> 1 : own));
    lt_write(dst, 1, odd_x == odd_y ? (across + down) >> 2 : own);
    lt_write(dst, 2, odd_y ? (odd_x ? own : across >> 1) : (odd_x ? down >> 1 : corners >> 2));
}
