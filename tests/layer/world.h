/* What one random sequence of OpenCL calls works on. It knows nothing of layouttune. */
#pragma once

#include <CL/cl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 16, HEIGHT = 8, ROW_BYTES = WIDTH * 4, BYTES = ROW_BYTES * HEIGHT };
enum { BUFFERS = 5, IMAGES = 2, SLOTS = BUFFERS + IMAGES, HOST_SLOT = 3, PART_SLOT = 4 };
enum { BLEND, BUMP, SPLIT, COPY, SHADE, KERNELS };
enum { MAX_QUEUES = 3, MAX_STEPS = 400 };

/* A test makes the driver refuse a call with this. The call is then named, and made again. */
#define INJECTED (-9999)

#define CALL(name, ...) \
    __extension__({ \
        cl_int called = name(__VA_ARGS__); \
        called == INJECTED ? (puts("refused " #name), name(__VA_ARGS__)) : called; \
    })

#define MAKE(name, ...) \
    __extension__({ \
        cl_int making; \
        void *made = name(__VA_ARGS__, &making); \
        if (making == INJECTED) \
            made = (puts("refused " #name), name(__VA_ARGS__, &making)); \
        must(making, #name); \
        made; \
    })

#define MUST(name, ...) must(CALL(name, __VA_ARGS__), #name)
void must(cl_int status, const char *name);

/* Each holds BYTES. Commands on one slot wait for each other, so nothing races. */
typedef struct {
    cl_mem memory;
    cl_event last;
} Slot;

typedef struct {
    cl_context context;
    cl_device_id device;
    cl_program program;
    cl_mem table; /* threads share it, and only read it */
} Shared;

typedef struct {
    const Shared *shared;
    uint64_t random, digest;
    cl_command_queue queues[MAX_QUEUES];
    unsigned n_queues;
    cl_kernel kernels[KERNELS];
    Slot slots[SLOTS];
    _Atomic int open_callbacks;
    /* Host memory for transfers, which all goes into the digest at the end. */
    unsigned n_blocks;
    uint32_t (*blocks)[BYTES / 4];
} World;

extern const char world_source[];

/* A seed that 3 divides has one queue. The rest have three, of which one runs out of order. */
void world_open(World *world, const Shared *shared, unsigned seed);
uint64_t world_close(World *world);

unsigned world_draw(World *world, unsigned limit);
void world_note(World *world, const void *bytes, size_t size);
void *world_block(World *world); /* of random bytes */
void world_renew_slot(World *world, unsigned index);
void world_renew_queue(World *world, unsigned index);

void step_random(World *world);

/* A short fixed sequence that makes the layer do each thing that it can. */
void steps_tour(World *world);
