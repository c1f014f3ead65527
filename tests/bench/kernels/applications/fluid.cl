/* One D2Q9 lattice Boltzmann step. Direction i is (i % 3 - 1, i / 3 - 1). */
LT_KERNEL(fluid, LT_IN(src), LT_OUT(dst)) {
    float f[9], density = 0, ux = 0, uy = 0;

    LT_EACH_CHANNEL (src, i) {
        f[i] = lt_read_near(src, i, 1 - i % 3, 1 - i / 3);
        density += f[i];
        ux += (i % 3 - 1) * f[i];
        uy += (i / 3 - 1) * f[i];
    }
    ux /= density;
    uy /= density;
    LT_EACH_CHANNEL (dst, i) {
        float weight = i == 4 ? 4.0f / 9 : i % 2 ? 1.0f / 9 : 1.0f / 36;
        float along = (i % 3 - 1) * ux + (i / 3 - 1) * uy;
        float shape = 1 - 1.5f * (ux * ux + uy * uy) + along * (3 + 4.5f * along);
        lt_write(dst, i, 0.25f * f[i] + 0.75f * weight * density * shape);
    }
}
