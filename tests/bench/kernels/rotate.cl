/* A turn by 30 degrees about the centre, with black outside the picture: the pattern gather repeats
 * the edge instead, and OpenCV does that only on the CPU. For up to 32,767 pixels a side. */
LT_KERNEL(turn, LT_IN(src), LT_OUT(dst)) {
    int dx = lt_x - lt_width(src) / 2, dy = lt_y - lt_height(src) / 2;
    int x = lt_width(src) / 2 + ((dx * 56756 - dy * 32768) >> 16);
    int y = lt_height(src) / 2 + ((dx * 32768 + dy * 56756) >> 16);
    bool inside = x >= 0 && x < lt_width(src) && y >= 0 && y < lt_height(src);

    LT_EACH_CHANNEL (src, c)
        lt_write(dst, c, inside ? lt_read_at(src, c, x, y) : 0);
}
