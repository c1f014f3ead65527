/* One D3Q19 lattice Boltzmann step, over an array of cells or, with PLANAR, 19 planes. */
#define AT(cell, i) (PLANAR ? (i)*nx * ny * nz + (cell) : (cell)*19 + (i))

constant int ex[19] = {0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 1, -1, 1, -1, 0, 0, 0, 0};
constant int ey[19] = {0, 0, 0, 1, -1, 0, 0, 1, -1, -1, 1, 0, 0, 0, 0, 1, -1, 1, -1};
constant int ez[19] = {0, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0, 1, -1, -1, 1, 1, -1, -1, 1};

kernel void lattice(global const float *restrict src, global float *restrict dst, int nx, int ny,
                    int nz, float omega) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x >= nx || y >= ny || z >= nz)
        return;
    float f[19], density = 0, ux = 0, uy = 0, uz = 0;
#pragma unroll
    for (int i = 0; i < 19; i++) {
        int row = clamp(z - ez[i], 0, nz - 1) * ny + clamp(y - ey[i], 0, ny - 1);
        f[i] = src[AT(row * nx + clamp(x - ex[i], 0, nx - 1), i)];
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
#pragma unroll
    for (int i = 0; i < 19; i++) {
        float weight = i == 0 ? 1.0f / 3 : i < 7 ? 1.0f / 18 : 1.0f / 36;
        float along = ex[i] * ux + ey[i] * uy + ez[i] * uz;
        float equilibrium = weight * density * (rest + along * (3 + 4.5f * along));
        dst[AT((z * ny + y) * nx + x, i)] = f[i] + omega * (equilibrium - f[i]);
    }
}
