#include "tuner/replay/memories.h"

/* The application's layout, and enough others for a race. */
#define COPIES 4
#define COPIES_HELD (COPIES + 3)

typedef struct {
    MemoryLayout layout;
    cl_mem handle;
    bool filled;   /* from the data that are loaded */
    bool launched; /* a launch may have written it since */
    uint64_t used; /* when, to find the one to drop */
} Copy;

typedef struct {
    const LaunchArgument *argument; /* NULL: no memory, or the same as an earlier argument's */
    const char *name;
    NumberType type;
    bool read, written, steers; /* through any argument */
    bool dull;
    uint64_t contents;    /* what `before` holds: a blob's hash, or else MADE_UP or 0 */
    cl_mem before, after; /* buffers, even for an image; `after` only if it is written */
    Copy copies[COPIES];  /* the first is in the application's layout */
    cl_sampler sampler;
} Memory;

#define MADE_UP 1

struct Memories {
    const Session *session;
    VariantTarget *target;
    const Comparer *comparer;
    const KernelFacts *facts;
    Memory at[LAUNCH_MAX_ARGUMENTS];
    cl_mem scratch; /* as large as any of them */
    uint64_t clock;
};

#define EACH_MEMORY(memory, memories) \
    for (Memory * (memory) = (memories)->at; \
         (memory) < (memories)->at + (memories)->facts->launch->argument_count; (memory)++) \
        if ((memory)->argument)

static const CommandEvents no_events;

static bool holds_own_memory(const KernelLaunch *launch, unsigned i) {
    return argument_is_memory(&launch->arguments[i]) && launch->arguments[i].same_as == i;
}

uint64_t memories_bytes(const KernelLaunch *launch) {
    uint64_t bytes = 0;

    for (unsigned i = 0; i < launch->argument_count; i++)
        bytes += holds_own_memory(launch, i) ? launch->arguments[i].size_bytes : 0;
    return bytes * COPIES_HELD;
}

bool memory_may_be_made_up(const KernelFacts *facts, unsigned argument) {
    const KernelLaunch *launch = facts->launch;

    for (unsigned i = 0; i < launch->argument_count; i++)
        if (argument_is_memory(&launch->arguments[i]) && launch->arguments[i].same_as == argument &&
            facts->analysis->arguments[i].steers)
            return false;
    return holds_own_memory(launch, argument) &&
           launch->arguments[argument].size_bytes >= DATA_LEAST_BYTES;
}

static int memory_open(Memories *memories, unsigned index) {
    const LaunchArgument *argument = &memories->facts->launch->arguments[index];
    const ArgumentAnalysis *array = &memories->facts->analysis->arguments[index];
    Memory *memory = &memories->at[argument->same_as];
    cl_command_queue queue = memories->session->queue;

    memory->read |= array->read;
    memory->written |= array->written;
    memory->steers |= array->steers;
    if (memory->written && !memory->after)
        TRY(buffer_new(queue, CL_MEM_READ_WRITE, argument->size_bytes, NULL, &memory->after));
    if (memory->argument)
        return 0;
    memory->argument = argument;
    memory->name = array->name;
    memory->type = number_type_of(argument, array);
    TRY(buffer_new(queue, CL_MEM_READ_WRITE, argument->size_bytes, NULL, &memory->before));
    if (argument->kind == ARGUMENT_IMAGE)
        return image_new(memories->session->context, &argument->image, &memory->copies[0].handle);
    return buffer_new(queue, CL_MEM_READ_WRITE, argument->size_bytes, NULL,
                      &memory->copies[0].handle);
}

static int sampler_open(const Session *session, const SamplerDescription *sampler,
                        cl_sampler *ret) {
    cl_int status;

    *ret = clCreateSampler(session->context, sampler->normalized, sampler->addressing,
                           sampler->filter, &status);
    return opencl_check(status, "creating a sampler");
}

static void release(cl_mem handle) {
    if (handle)
        clReleaseMemObject(handle);
}

void memories_free(Memories *memories) {
    if (!memories)
        return;
    clFinish(memories->session->queue);
    for (Memory *memory = memories->at; memory < memories->at + LAUNCH_MAX_ARGUMENTS; memory++) {
        release(memory->before);
        release(memory->after);
        for (size_t i = 0; i < COPIES; i++)
            release(memory->copies[i].handle);
        if (memory->sampler)
            clReleaseSampler(memory->sampler);
    }
    release(memories->scratch);
    free(memories);
}
DEFINE_CLEANUP(Memories *, memories_free)

int memories_new(const Session *session, VariantTarget *target, const Comparer *comparer,
                 const KernelFacts *facts, Memories **ret) {
    CLEANUP(memories_free) Memories *memories = malloc(sizeof *memories);
    uint64_t largest_bytes = 1;

    if (!memories)
        return fail_memory();
    *memories =
        (Memories){.session = session, .target = target, .comparer = comparer, .facts = facts};
    for (unsigned i = 0; i < facts->launch->argument_count; i++) {
        const LaunchArgument *argument = &facts->launch->arguments[i];

        if (argument->kind == ARGUMENT_SAMPLER)
            TRY(sampler_open(session, &argument->sampler, &memories->at[i].sampler));
        if (!argument_is_memory(argument))
            continue;
        TRY(memory_open(memories, i));
        largest_bytes = MAX(largest_bytes, argument->size_bytes);
    }
    TRY(buffer_new(session->queue, CL_MEM_READ_WRITE, largest_bytes, NULL, &memories->scratch));
    *ret = TAKE(memories);
    return 0;
}

static int memory_load(const Memories *memories, Memory *memory, const Recording *recording,
                       const RecordedBlob *blob) {
    cl_command_queue queue = memories->session->queue;
    size_t size = memory->argument->size_bytes;
    uint64_t contents = blob ? blob->hash : MADE_UP;
    cl_int status;
    int r = 0;

    if (contents == memory->contents)
        return 0;
    for (size_t i = 0; i < COPIES; i++)
        memory->copies[i].filled = false;
    char *bytes = clEnqueueMapBuffer(queue, memory->before, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION,
                                     0, size, 0, NULL, NULL, &status);
    TRY(opencl_check(status, "loading recorded data"));
    if (blob)
        r = recording_read_blob(recording, blob, bytes);
    else
        data_make_up(bytes, size, memory->type, (uint64_t)(memory - memories->at));
    memory->dull = data_is_dull(bytes, size);
    memory->contents = r < 0 ? 0 : contents;
    status = clEnqueueUnmapMemObject(queue, memory->before, bytes, 0, NULL, NULL);
    return r < 0 ? r : opencl_check(status, "loading recorded data");
}

int memories_load(Memories *memories, const Recording *recording, const RecordedSnapshot *snapshot,
                  bool made_up) {
    EACH_MEMORY(memory, memories) {
        unsigned i = (unsigned)(memory - memories->at);
        /* What is only written gets random values always: they show a write that is missing. */
        bool random = (made_up || !memory->read) && memory_may_be_made_up(memories->facts, i);

        TRY(memory_load(memories, memory, recording, random ? NULL : &snapshot->contents[i]));
    }
    return 0;
}

static int copy_find(Memories *memories, Memory *memory, const MemoryLayout *layout, Copy **ret) {
    Copy *copy = memory->copies, *oldest = copy + 1;

    for (; copy < memory->copies + COPIES; copy++) {
        if (copy->handle && memory_layout_equal(&copy->layout, layout))
            break;
        if (copy > memory->copies && copy->used < oldest->used)
            oldest = copy;
    }
    if (copy == memory->copies + COPIES) {
        copy = oldest;
        release(copy->handle);
        *copy = (Copy){.layout = *layout};
        TRY(shadow_new(memories->target, layout, memory->argument, &copy->handle));
    }
    copy->used = ++memories->clock;
    *ret = copy;
    return 0;
}

/* Between a copy and a buffer that holds the bytes in the application's order. */
static int copy_move(const Memories *memories, const Memory *memory, const Copy *copy, cl_mem bytes,
                     bool into_copy) {
    static const MemoryLayout pixels = {.kind = LAYOUT_BUFFER};
    cl_command_queue queue = memories->session->queue;
    const LaunchArgument *argument = memory->argument;
    bool plain = copy->layout.kind == LAYOUT_PLAIN;

    if (plain && argument->kind == ARGUMENT_IMAGE)
        return (into_copy ? shadow_restore : shadow_fill)(memories->target, queue, &pixels,
                                                          argument, bytes, copy->handle, no_events);
    if (plain || copy->layout.kind == LAYOUT_BUFFER)
        return buffer_copy(queue, into_copy ? copy->handle : bytes, 0,
                           into_copy ? bytes : copy->handle, 0, argument->size_bytes, NULL);
    return (into_copy ? shadow_fill : shadow_restore)(memories->target, queue, &copy->layout,
                                                      argument, copy->handle, bytes, no_events);
}

static bool needs_reset(const Memories *memories, const Memory *memory, Reset reset) {
    if (reset == RESET_STEERING)
        return memory->read && (memory->steers || memories->facts->analysis->atomics);
    return reset == RESET_ALL || memory->read;
}

int memories_hand_out(Memories *memories, const OrdinaryRecipe *recipe, Reset reset,
                      void *ret_handles[LAUNCH_MAX_ARGUMENTS]) {
    const KernelLaunch *launch = memories->facts->launch;

    for (unsigned i = 0; i < launch->argument_count; i++) {
        Memory *memory = &memories->at[i];
        Copy *copy;

        ret_handles[i] = memory->sampler;
        if (argument_is_memory(&launch->arguments[i]) && !memory->argument)
            ret_handles[i] = ret_handles[launch->arguments[i].same_as];
        if (!memory->argument)
            continue;
        TRY(copy_find(memories, memory, &recipe->layouts[i], &copy));
        if (!copy->filled || (copy->launched && needs_reset(memories, memory, reset)))
            TRY(copy_move(memories, memory, copy, memory->before, true));
        copy->filled = true;
        copy->launched = memory->written;
        ret_handles[i] = copy->handle;
    }
    return 0;
}

/* The size of the largest dull input, and of the largest lively one. */
typedef struct {
    uint64_t dull_bytes, lively_bytes;
} Inputs;

int memories_adopt(Memories *memories) {
    Inputs untouched = {0}, changed = {0};
    bool any_changed = false;

    EACH_MEMORY(memory, memories) {
        uint64_t size = memory->argument->size_bytes;
        int differs = 0;

        if (memory->written) {
            TRY(copy_move(memories, memory, &memory->copies[0], memory->after, false));
            TRY(differs =
                    comparer_differ(memories->comparer, memory->before, memory->after, size, NULL));
        }
        any_changed |= differs;
        Inputs *inputs = differs ? &changed : &untouched;
        uint64_t *largest = memory->dull ? &inputs->dull_bytes : &inputs->lively_bytes;
        if (memory->read && size >= DATA_LEAST_BYTES)
            *largest = MAX(*largest, size);
    }
    /* Sums start from zero, so what the kernel changes counts only if it has no other input. */
    Inputs inputs = untouched.dull_bytes || untouched.lively_bytes ? untouched : changed;
    return any_changed && 2 * inputs.dull_bytes <= MAX(inputs.lively_bytes, changed.lively_bytes);
}

static int memory_compare(Memories *memories, Memory *memory, const MemoryLayout *layout) {
    Copy *copy;

    TRY(copy_find(memories, memory, layout, &copy));
    bool in_order =
        layout->kind == (memory->argument->kind == ARGUMENT_IMAGE ? LAYOUT_BUFFER : LAYOUT_PLAIN);
    if (!in_order)
        TRY(copy_move(memories, memory, copy, memories->scratch, false));
    int r = comparer_differ(memories->comparer, in_order ? copy->handle : memories->scratch,
                            memory->written ? memory->after : memory->before,
                            memory->argument->size_bytes, memory->written ? &memory->type : NULL);
    copy->filled &= r == 0;
    return r > 0 ? fail(EBADMSG, "`%s` gets other bytes", memory->name) : r;
}

int memories_compare(Memories *memories, const OrdinaryRecipe *recipe) {
    int first = 0;

    /* All of them, so that whichever the launch spoilt is filled again. */
    EACH_MEMORY(memory, memories) {
        int r = memory_compare(memories, memory, &recipe->layouts[memory - memories->at]);

        if (r < 0 && r != -EBADMSG)
            return r;
        first = first < 0 ? first : r;
    }
    return first;
}

static int conversion_time(const Memories *memories, const Memory *memory, const Copy *copy,
                           bool restore, uint64_t *ret_ns) {
    cl_event event;
    Span span = {0};

    TRY((restore ? shadow_restore : shadow_fill)(
        memories->target, memories->session->queue, &copy->layout, memory->argument, copy->handle,
        memory->copies[0].handle, (CommandEvents){.ret_event = &event}));
    span_add(&span, event);
    return span_finish(&span, ret_ns);
}

int memories_time_conversion(Memories *memories, unsigned argument, const MemoryLayout *layout,
                             ConversionTime *ret) {
    Memory *memory = &memories->at[argument];
    ConversionTime time;
    Copy *copy;

    TRY(copy_find(memories, memory, layout, &copy));
    copy->filled = false;
    *ret = (ConversionTime){UINT64_MAX, UINT64_MAX};
    /* The first run pays for fresh pages. */
    for (int run = 0; run < 2; run++) {
        TRY(conversion_time(memories, memory, copy, false, &time.fill_ns));
        TRY(conversion_time(memories, memory, copy, true, &time.restore_ns));
        *ret = (ConversionTime){MIN(ret->fill_ns, time.fill_ns),
                                MIN(ret->restore_ns, time.restore_ns)};
    }
    return 0;
}
