/* One D3Q19 lattice Boltzmann step: each cell pulls its 19 populations from its neighbours and
 * relaxes them towards equilibrium. Edges clamp, which makes the boundary open. */
constant int ex[19] = {0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 1, -1, 1, -1, 0, 0, 0, 0};
constant int ey[19] = {0, 0, 0, 1, -1, 0, 0, 1, -1, -1, 1, 0, 0, 0, 0, 1, -1, 1, -1};
constant int ez[19] = {0, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0, 1, -1, -1, 1, 1, -1, -1, 1};

LT_KERNEL(lattice, LT_IN(src), LT_OUT(dst), LT_ARG(float, omega)) {
    float f[19], density = 0, ux = 0, uy = 0, uz = 0;

    LT_EACH_CHANNEL (src, i) {
        f[i] = lt_read_near(src, i, -ex[i], -ey[i], -ez[i]);
        density += f[i];
        ux += ex[i] * f[i];
        uy += ey[i] * f[i];
        uz += ez[i] * f[i];
    }
    float inverse = 1 / density;
    ux *= inverse;
    uy *= inverse;
    uz *= inverse;
    float rest = 1 - 1.5f * (ux * ux + uy * uy + uz * uz);

    LT_EACH_CHANNEL (dst, i) {
        float weight = i == 0 ? 1.0f / 3 : i < 7 ? 1.0f / 18 : 1.0f / 36;
        float along = ex[i] * ux + ey[i] * uy + ez[i] * uz;
        float equilibrium = weight * density * (rest + along * (3 + 4.5f * along));
        lt_write(dst, i, f[i] + omega * (equilibrium - f[i]));
    }
}
