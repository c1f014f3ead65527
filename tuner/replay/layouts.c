#include "tuner/replay/layouts.h"

#define LEAST_BYTES 16384 /* a smaller array stays in the nearest cache however it lies */
#define CACHE_LINE_BYTES 64
#define MOST_FIELDS 64
#define TILE_ROWS 16

/* Rows that are a multiple of this apart compete for the same few sets of a cache. */
#define CONFLICT_BYTES 1024

static bool argument_takes(const KernelFacts *facts, unsigned argument,
                           const MemoryLayout *layout) {
    const ArgumentAnalysis *array = &facts->analysis->arguments[argument];
    const LaunchArgument *memory = &facts->launch->arguments[argument];
    bool storage = layout->kind == LAYOUT_BUFFER || layout->kind == LAYOUT_IMAGE;

    if (layout->kind == LAYOUT_PLAIN)
        return true;
    if (layout->kind == LAYOUT_BUFFER &&
        (!facts->formulas[argument].read || !facts->formulas[argument].write))
        return false;
    return (storage ? array->storage : array->layout).allowed &&
           !kernel_launch_is_aliased(facts->launch, argument) &&
           memory_layout_check(layout, memory) == 0 &&
           memory_layout_bytes(layout, memory->size_bytes) <= 2 * memory->size_bytes;
}

bool layout_is_allowed(const KernelFacts *facts, unsigned argument, const MemoryLayout *layout) {
    for (unsigned i = 0; i < facts->launch->argument_count; i++)
        if (facts->tied_to[i] == facts->tied_to[argument] && !argument_takes(facts, i, layout))
            return false;
    return true;
}

void layout_set(const KernelFacts *facts, unsigned argument, const MemoryLayout *layout,
                OrdinaryRecipe *recipe) {
    for (unsigned i = 0; i < facts->launch->argument_count; i++)
        if (facts->tied_to[i] == facts->tied_to[argument])
            recipe->layouts[i] = *layout;
}

bool layouts_equal(const OrdinaryRecipe *a, const OrdinaryRecipe *b) {
    for (unsigned i = 0; i < LAUNCH_MAX_ARGUMENTS; i++)
        if (!memory_layout_equal(&a->layouts[i], &b->layouts[i]))
            return false;
    return true;
}

typedef struct {
    const KernelFacts *facts;
    unsigned argument;
    const ArgumentAnalysis *array;
    uint64_t size_bytes;
    bool cpu;
    LayoutIdeas *ideas;
} Proposer;

static void propose(const Proposer *proposer, LayoutKind kind, uint64_t unit_bytes,
                    uint64_t row_bytes, unsigned pad_units, unsigned block_rows) {
    LayoutIdeas *ideas = proposer->ideas;
    MemoryLayout layout = {.kind = kind};

    if (kind != LAYOUT_BUFFER) {
        if (unit_bytes == 0 || row_bytes % unit_bytes || row_bytes <= unit_bytes ||
            row_bytes >= proposer->size_bytes || row_bytes / unit_bytes > INT32_MAX)
            return;
        layout = (MemoryLayout){kind, unit_bytes, row_bytes / unit_bytes, pad_units, block_rows};
    }
    for (unsigned i = 0; i < ideas->count; i++)
        if (memory_layout_equal(&ideas->at[i], &layout))
            return;
    if (ideas->count < MAX_LAYOUT_IDEAS &&
        layout_is_allowed(proposer->facts, proposer->argument, &layout))
        ideas->at[ideas->count++] = layout;
}

/* Brings together what neighbouring work-items take from neighbouring rows or structs. */
static void propose_transposed(const Proposer *proposer, uint64_t row_bytes) {
    unsigned unit = proposer->array->unit_bytes;

    if (unit == 0 || row_bytes == 0)
        return;
    bool conflicts = divide_up(proposer->size_bytes, row_bytes) * unit % CONFLICT_BYTES == 0;
    unsigned pad_bytes = proposer->cpu ? CACHE_LINE_BYTES : 4 * CACHE_LINE_BYTES;
    propose(proposer, LAYOUT_TRANSPOSED, unit, row_bytes, conflicts ? pad_bytes / unit : 0, 0);
    propose(proposer, LAYOUT_TRANSPOSED, unit, row_bytes, 0, proposer->cpu ? 64 : 32);
    /* A GPU's work-item then loads 16 bytes of its row at once. */
    if (!proposer->cpu && proposer->array->loop_stride_bytes == unit)
        propose(proposer, LAYOUT_TRANSPOSED, 16, row_bytes, 0, 32);
}

/* A warp or rotation reads near its last read in any direction, so a cache line should hold a patch
 * rather than a piece of one row. */
static void propose_tiles(const Proposer *proposer, uint64_t row_bytes) {
    unsigned access = proposer->array->access_bytes;
    uint64_t width = MIN(access == 1 ? 8 : 16, row_bytes & -row_bytes);

    if (row_bytes >= CONFLICT_BYTES && width > access)
        propose(proposer, LAYOUT_TRANSPOSED, width, row_bytes, 0, TILE_ROWS);
}

static uint64_t known_distance(int64_t stride_bytes) {
    return stride_bytes == STRIDE_UNKNOWN ? 0 : (uint64_t)llabs(stride_bytes);
}

static void propose_for_buffer(const Proposer *proposer) {
    const ArgumentAnalysis *array = proposer->array;
    uint64_t across = known_distance(array->stride_bytes[0]);
    uint64_t down = known_distance(array->loop_stride_bytes);
    uint64_t row = array->row_count > 0 ? array->row_bytes[0] : 0;
    unsigned unit = array->unit_bytes;
    bool scattered = across > MAX(array->access_bytes, unit);

    if (unit == 0)
        return;
    if (array->record_bytes <= MOST_FIELDS * unit && array->stride_bytes[0] != 0 &&
        (proposer->cpu || array->record_bytes > array->access_bytes))
        propose_transposed(proposer, array->record_bytes);
    if (scattered && (across >= CACHE_LINE_BYTES || array->row_count == 0 || across == row))
        propose_transposed(proposer, across);
    if (array->stride_bytes[0] == STRIDE_UNKNOWN && (!array->record_bytes || row <= 256))
        propose_transposed(proposer, row);
    if (array->stride_bytes[0] == STRIDE_UNKNOWN)
        propose_tiles(proposer, row);
    /* A walk down columns becomes a walk along a strip of them. */
    if (down > 4 * CACHE_LINE_BYTES && !scattered) {
        propose(proposer, LAYOUT_TRANSPOSED, proposer->cpu ? 256 : 128, down, 0, 0);
        if (!proposer->cpu)
            propose(proposer, LAYOUT_TRANSPOSED, unit, down, 0, 16 / MIN(unit, 8));
    }
    uint64_t far = MAX(across, down);
    if (far % CONFLICT_BYTES == 0)
        propose(proposer, LAYOUT_PITCHED, 16, far, CACHE_LINE_BYTES / 16, 0);
    if (!proposer->cpu && row > CONFLICT_BYTES && row % 32 != 0)
        propose(proposer, LAYOUT_PITCHED, unit, row, (round_up(row, 128) - row) / unit, 0);
    if (!proposer->cpu && !array->written && (scattered || across == 0))
        propose(proposer, LAYOUT_IMAGE, array->access_bytes, row, 0, 0);
}

LayoutIdeas layouts_propose(const KernelFacts *facts, unsigned argument) {
    LayoutIdeas ideas = {0};

    for (unsigned i = 0; i < facts->launch->argument_count; i++) {
        const LaunchArgument *memory = &facts->launch->arguments[i];
        const Proposer proposer = {facts,
                                   i,
                                   &facts->analysis->arguments[i],
                                   memory->size_bytes,
                                   facts->device->kind == DEVICE_CPU,
                                   &ideas};

        if (facts->tied_to[i] != argument)
            continue;
        if (memory->kind == ARGUMENT_IMAGE)
            propose(&proposer, LAYOUT_BUFFER, 0, 0, 0, 0);
        if (memory->kind == ARGUMENT_BUFFER && memory->size_bytes >= LEAST_BYTES)
            propose_for_buffer(&proposer);
    }
    return ideas;
}
