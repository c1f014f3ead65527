/* Buffers and images. */
#pragma once

#include "client/layer/objects/contents.h"
#include "client/layer/objects/context.h"
#include "schema/recording/recording.h"

#define MAX_SHADOWS 3

/* The same contents in another layout. */
typedef struct {
    cl_mem handle; /* NULL: a free place */
    MemoryLayout layout;
    uint64_t conversion_ns; /* either way */
} Shadow;

typedef struct Memory {
    Object object;
    cl_mem handle;
    Context *context;
    LaunchArgument description;
    cl_mem_flags flags; /* with those that it inherits */
    /* The object that owns its bytes, which is itself unless it is a sub-buffer or an image over a
     * buffer, and which bytes they are: addresses with CL_MEM_USE_HOST_PTR, else offsets. */
    struct Memory *root;
    uint64_t start, end;
    _Atomic bool watchable; /* the layer sees every use of its bytes as a use of this object */
    _Atomic int maps;       /* of the root: regions that are mapped */

    /* For client/layer/record, under its lock. */
    struct {
        unsigned journal, number; /* the number holds in that journal, and 0 is none */
    } recorded;

    /* For client/layer/apply, under the context's lock. */
    Shadow shadows[MAX_SHADOWS];
    unsigned current; /* bit i: shadow i has the latest contents */
    bool outdated;    /* the application's own object does not */
    /* The rest counts in the root; see apply/order.h. */
    unsigned writers; /* calls that are enqueuing a write to the application's own object */
    Queue *home;      /* a reference, or NULL */
    bool gathered;    /* what is enqueued on the home comes after every command on it so far */
    cl_event fence;   /* may be NULL; follows the latest command that others must wait for */
} Memory;

/* What a command does to one memory object. */
typedef struct {
    Memory *memory; /* a reference; NULL if it is unknown */
    RecordedStepKind kind;
    bool begun;
    unsigned was_current; /* for undoing an overwrite that the driver refuses */
    bool was_outdated;
} Use;

static inline Use use_of(cl_mem handle, RecordedStepKind kind) {
    return (Use){.memory = handle ? object_find(OBJECT_MEMORY, handle) : NULL, .kind = kind};
}

void uses_clear(Use *uses, size_t count);

/* Each returns a record for memory_add(), or NULL. */
Memory *memory_new_buffer(cl_context context, cl_mem_flags flags, size_t size, const void *host);
Memory *memory_new_sub_buffer(Memory *parent, cl_mem_flags flags, const cl_buffer_region *region);
Memory *memory_new_image(cl_mem handle, cl_context context, cl_mem_flags flags,
                         const cl_image_format *format, const cl_image_desc *shape,
                         const void *host, Memory *parent);

/* Takes the record. */
int memory_add(cl_mem handle, Memory *memory);

/* Whether two different objects share bytes. */
bool memories_overlap(const Memory *a, const Memory *b);

void memory_drop_shadow(Memory *memory, unsigned index);

static inline DeviceMemory memory_own_object(const Memory *memory) {
    return (DeviceMemory){memory->context->handle, memory->handle, &memory->description,
                          memory->flags};
}
