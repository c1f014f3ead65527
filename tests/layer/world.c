#include "tests/layer/world.h"

#include <sched.h>

#define MAX_BLOCKS (2 * MAX_STEPS + 2 * SLOTS)

const char world_source[] =
    "#define AT (get_global_id(1) * 16 + get_global_id(0))\n"
    "kernel void blend(global const uint *in, global uint *out, uint k) {\n"
    "    out[AT] = in[AT] * 3 + k + get_global_id(0);\n"
    "}\n"
    "kernel void bump(global uint *io, uint k) {\n"
    "    if ((get_global_id(0) + k) % 3 == 0) io[AT] += get_global_id(1) + 1;\n"
    "}\n"
    "kernel void split(global const uint *in, global uint *out, uint k) {\n"
    "    out[AT] ^= in[AT] + k;\n"
    "}\n"
    "kernel void copy(global const uint *in, global uint *out, uint k) {\n"
    "    out[AT] = in[AT] - k;\n"
    "}\n"
    "kernel void shade(read_only image2d_t in, write_only image2d_t out, uint k) {\n"
    "    int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
    "    uint4 pixel = read_imageui(in, (int2)(15 - at.x, at.y));\n"
    "    write_imageui(out, at, (pixel + k) & 255);\n"
    "}\n";

void must(cl_int status, const char *name) {
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "%s failed with %d\n", name, status);
    _Exit(1);
}

unsigned world_draw(World *world, unsigned limit) {
    world->random = world->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (unsigned)(world->random >> 33) % limit;
}

void world_note(World *world, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        world->digest = (world->digest ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
}

void *world_block(World *world) {
    must(world->n_blocks == MAX_BLOCKS, "taking host memory");
    uint32_t *block = world->blocks[world->n_blocks++];

    for (unsigned i = 0; i < BYTES / 4; i++)
        block[i] = world_draw(world, INT32_MAX);
    return block;
}

/* The slot's last command stays, so that all of them are over at the end. */
void world_renew_slot(World *world, unsigned index) {
    cl_context context = world->shared->context;
    cl_mem *memory = &world->slots[index].memory;
    cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, WIDTH, HEIGHT, .buffer = NULL};
    void *contents = world_block(world);

    if (*memory)
        clReleaseMemObject(*memory);
    if (index >= BUFFERS) {
        *memory = MAKE(clCreateImage, context, CL_MEM_COPY_HOST_PTR, &format, &shape, contents);
    } else if (index == PART_SLOT) {
        static const char zeroes[2 * BYTES];
        cl_mem whole =
            MAKE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, 2 * (size_t)BYTES, (void *)zeroes);
        cl_buffer_region half = {BYTES, BYTES};

        *memory = MAKE(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &half);
        clReleaseMemObject(whole);
    } else {
        cl_mem_flags flags = index == HOST_SLOT ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR;

        *memory = MAKE(clCreateBuffer, context, flags, BYTES, contents);
    }
}

void world_renew_queue(World *world, unsigned index) {
    static const cl_command_queue_properties kinds[MAX_QUEUES] = {
        CL_QUEUE_PROFILING_ENABLE, 0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE};

    if (world->queues[index])
        clReleaseCommandQueue(world->queues[index]);
    world->queues[index] = MAKE(clCreateCommandQueue, world->shared->context, world->shared->device,
                                kinds[index % MAX_QUEUES]);
}

void world_open(World *world, const Shared *shared, unsigned seed) {
    static const char *const names[KERNELS] = {"blend", "bump", "split", "copy", "shade"};

    *world = (World){.shared = shared,
                     .random = seed,
                     .n_queues = seed % 3 ? MAX_QUEUES : 1,
                     .blocks = aligned_alloc(BYTES, (size_t)MAX_BLOCKS * BYTES)};
    must(!world->blocks, "taking host memory");
    for (unsigned i = 0; i < world->n_queues; i++)
        world_renew_queue(world, i);
    for (unsigned i = 0; i < KERNELS; i++)
        world->kernels[i] = MAKE(clCreateKernel, shared->program, names[i]);
    for (unsigned i = 0; i < SLOTS; i++)
        world_renew_slot(world, i);
}

uint64_t world_close(World *world) {
    for (unsigned i = 0; i < SLOTS; i++) {
        const Slot *slot = &world->slots[i];
        void *block = world_block(world);

        if (slot->last) {
            MUST(clWaitForEvents, 1, &slot->last);
            clReleaseEvent(slot->last);
        }
        if (i < BUFFERS)
            MUST(clEnqueueReadBuffer, world->queues[0], slot->memory, CL_TRUE, 0, BYTES, block, 0,
                 NULL, NULL);
        else
            MUST(clEnqueueReadImage, world->queues[0], slot->memory, CL_TRUE, (size_t[3]){0},
                 (size_t[]){WIDTH, HEIGHT, 1}, 0, 0, block, 0, NULL, NULL);
        clReleaseMemObject(slot->memory);
    }
    for (unsigned i = 0; i < KERNELS; i++)
        clReleaseKernel(world->kernels[i]);
    for (unsigned i = 0; i < world->n_queues; i++) {
        MUST(clFinish, world->queues[i]);
        clReleaseCommandQueue(world->queues[i]);
    }
    while (world->open_callbacks > 0)
        sched_yield();
    world_note(world, world->blocks, (size_t)world->n_blocks * BYTES);
    free(world->blocks);
    return world->digest;
}
