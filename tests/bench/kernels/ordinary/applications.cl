/* The application kernels as one would write them for tight, interleaved buffers: a work-item to
 * each pixel that is written. The extents are those of `src`. */
#define ARRAYS(In, Out) global const In *restrict src, global Out *restrict dst
#define EXTENTS int width, int height, int depth
#define POSITION(columns, rows) \
    int x = get_global_id(0), y = get_global_id(1); \
    if (x >= (columns) || y >= (rows)) \
    return
#define NEAR(dx, dy) (clamp(y + (dy), 0, height - 1) * width + clamp(x + (dx), 0, width - 1))
#define UNROLL _Pragma("unroll")

kernel void wide(ARRAYS(uchar, uchar), EXTENTS) {
    POSITION(width, height);
    int sum = 32;
    UNROLL for (int dx = -7; dx <= 7; dx++)
        sum += (8 - (dx < 0 ? -dx : dx)) * src[NEAR(dx, 0)];
    dst[y * width + x] = sum >> 6;
}

kernel void tall(ARRAYS(uchar, uchar), EXTENTS) {
    POSITION(width, height);
    int sum = 32;
    UNROLL for (int dy = -7; dy <= 7; dy++)
        sum += (8 - (dy < 0 ? -dy : dy)) * src[NEAR(0, dy)];
    dst[y * width + x] = sum >> 6;
}

kernel void demosaic(ARRAYS(uchar, uchar), EXTENTS) {
    POSITION(width, height);
    int own = src[y * width + x];
    int across = src[NEAR(-1, 0)] + src[NEAR(1, 0)], down = src[NEAR(0, -1)] + src[NEAR(0, 1)];
    int corners = src[NEAR(-1, -1)] + src[NEAR(1, -1)] + src[NEAR(-1, 1)] + src[NEAR(1, 1)];
    bool odd_x = x & 1, odd_y = y & 1;
    dst += 3 * (y * width + x);
    dst[0] = odd_y ? (odd_x ? corners >> 2 : down >> 1) : (odd_x ? across >> 1 : own);
    dst[1] = odd_x == odd_y ? (across + down) >> 2 : own;
    dst[2] = odd_y ? (odd_x ? own : across >> 1) : (odd_x ? down >> 1 : corners >> 2);
}

kernel void warp(global const float *restrict src, global const float2 *restrict flow,
                 global float *restrict dst, EXTENTS) {
    POSITION(width, height);
    float2 move = 4 * flow[y * width + x], whole = floor(move), part = move - whole;
    int dx = whole.x, dy = whole.y;
    float upper = (1 - part.x) * src[NEAR(dx, dy)] + part.x * src[NEAR(dx + 1, dy)];
    float lower = (1 - part.x) * src[NEAR(dx, dy + 1)] + part.x * src[NEAR(dx + 1, dy + 1)];
    dst[y * width + x] = (1 - part.y) * upper + part.y * lower;
}

kernel void star(ARRAYS(float, float), EXTENTS) {
    POSITION(width, height);
    int z = get_global_id(2), plane = width * height, at = y * width + x;
    global const float *here = src + z * plane;
    float sum = 0.25f * here[at];
    UNROLL for (int r = 1; r <= 2; r++)
        sum += (r == 1 ? 0.1f : 0.025f) *
               (here[NEAR(-r, 0)] + here[NEAR(r, 0)] + here[NEAR(0, -r)] + here[NEAR(0, r)] +
                src[max(z - r, 0) * plane + at] + src[min(z + r, depth - 1) * plane + at]);
    dst[z * plane + at] = sum;
}

/* A work-item to each channel, so that neighbours read neighbouring floats. */
kernel void depthwise(ARRAYS(float, float), EXTENTS) {
    int c = get_global_id(0) % 32, x = get_global_id(0) / 32, y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    float sum = 0;
    UNROLL for (int i = 0; i < 9; i++)
        sum += (i + 1) * src[32 * NEAR(i % 3 - 1, i / 3 - 1) + c];
    dst[32 * (y * width + x) + c] = sum * (c + 1);
}

kernel void decay(ARRAYS(float, float), EXTENTS) {
    int y = get_global_id(0);
    float state = 0;
    for (int x = 0; y < height && x < width; x++)
        dst[y * width + x] = state = fma(0.75f, state, 0.25f * src[y * width + x]);
}

kernel void integral(ARRAYS(uchar, uint), EXTENTS) {
    int x = get_global_id(0);
    uint sum = 0;
    for (int y = 0; x < width && y < height; y++)
        dst[y * width + x] = sum += src[y * width + x];
}

kernel void pool(ARRAYS(float, float), EXTENTS) {
    POSITION(width / 2, height / 2);
    src += 2 * (y * width + x);
    dst[y * (width / 2) + x] = fmax(fmax(src[0], src[1]), fmax(src[width], src[width + 1]));
}

kernel void fluid(ARRAYS(float, float), EXTENTS) {
    POSITION(width, height);
    float f[9], density = 0, ux = 0, uy = 0;
    UNROLL for (int i = 0; i < 9; i++) {
        f[i] = src[9 * NEAR(1 - i % 3, 1 - i / 3) + i];
        density += f[i];
        ux += (i % 3 - 1) * f[i];
        uy += (i / 3 - 1) * f[i];
    }
    ux /= density;
    uy /= density;
    UNROLL for (int i = 0; i < 9; i++) {
        float weight = i == 4 ? 4.0f / 9 : i % 2 ? 1.0f / 9 : 1.0f / 36;
        float along = (i % 3 - 1) * ux + (i / 3 - 1) * uy;
        float shape = 1 - 1.5f * (ux * ux + uy * uy) + along * (3 + 4.5f * along);
        dst[9 * (y * width + x) + i] = 0.25f * f[i] + 0.75f * weight * density * shape;
    }
}

kernel void tensor(ARRAYS(uchar, half), EXTENTS) {
    POSITION(width, height);
    float3 pixel = convert_float3(vload3(y * width + x, src));
    vstore_half3((pixel - (float3)(100, 110, 120)) * 0x1p-6f, y * width + x, dst);
}

kernel void blend(global const uchar4 *restrict src, global const uchar4 *restrict under,
                  global uchar4 *restrict dst, EXTENTS) {
    POSITION(width, height);
    int4 top = convert_int4(src[y * width + x]), bottom = convert_int4(under[y * width + x]);
    dst[y * width + x] = convert_uchar4((top.w * top + (256 - top.w) * bottom) >> 8);
}

kernel void turn(ARRAYS(uchar, uchar), EXTENTS) {
    POSITION(height, width);
    vstore3((uchar3)255 - vload3(x * width + y, src), y * height + x, dst);
}

kernel void gradient(ARRAYS(float, float2), EXTENTS) {
    POSITION(width, height);
    dst[y * width + x] =
        (float2)(src[NEAR(1, 0)] - src[NEAR(-1, 0)], src[NEAR(0, 1)] - src[NEAR(0, -1)]);
}
