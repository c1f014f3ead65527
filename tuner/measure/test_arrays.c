#include "tuner/measure/test_arrays.h"

#include <string.h>

static void block_clear(Block *block) {
    if (block->buffer)
        clReleaseMemObject(block->buffer);
    *block = (Block){0};
}

/* Leaves room for a padded pitch, so that few layouts need a new buffer. */
static int block_reserve(const Stage *stage, Block *block, uint64_t size_bytes) {
    uint64_t most = MAX(stage->session->device.limits.max_allocation_bytes, size_bytes);

    if (block->size_bytes >= size_bytes)
        return 0;
    block_clear(block);
    size_bytes = MIN(size_bytes + size_bytes / 8, most);
    TRY(buffer_new(stage->session->queue, CL_MEM_READ_WRITE, size_bytes, NULL, &block->buffer));
    block->size_bytes = size_bytes;
    return 0;
}

void stage_reset(Stage *stage, uint64_t keep_bytes) {
    uint64_t held_bytes = stage->spare.size_bytes;

    for (unsigned i = 0; i < MAX_ARRAYS; i++) {
        ltune_array_free(TAKE(stage->arrays[i]));
        held_bytes += stage->backing[i].size_bytes + stage->right[i].size_bytes;
    }
    if (held_bytes <= keep_bytes)
        return;
    for (unsigned i = 0; i < MAX_ARRAYS; i++) {
        block_clear(&stage->backing[i]);
        block_clear(&stage->right[i]);
    }
    block_clear(&stage->spare);
}

void stage_clear(Stage *stage) {
    stage_reset(stage, 0);
    verifier_free(TAKE(stage->verifier));
    ltune_array_free(TAKE(stage->anchor));
}

int stage_open(Stage *stage, const Plan *plan) {
    Layout pixel = layout_packed(&(Format){TYPE_U32, 1, {1, {1, 1, 1, 1}}});

    if (!stage->anchor)
        TRY(array_new(stage->session->queue, &pixel, NULL, &stage->anchor));
    if (!stage->verifier)
        TRY(verifier_new(stage->session, &stage->verifier));
    for (unsigned i = 0; plan->recipe.n_kernels > 0 && i < plan->recipe.n_arrays; i++)
        TRY(verifier_prepare(stage->verifier, plan->layouts[i].format.type));
    return 0;
}

static bool has_own_memory(const Plan *plan, unsigned array) {
    return plan->recipe.arrays[array].storage == STORAGE_IMAGE;
}

/* Hands what has been written to an array's backing on to its image. */
static int stage_publish(Stage *stage, const Plan *plan, unsigned array) {
    return has_own_memory(plan, array)
               ? array_buffer_to_image(stage->backing[array].buffer, stage->arrays[array], NULL)
               : 0;
}

static int stage_set_array(Stage *stage, const Plan *plan, unsigned i) {
    const WorkloadArray *declared = &plan->workload->arrays[i];
    const Layout *layout = &plan->layouts[i];

    if (!stage->arrays[i] ||
        !array_recipe_equal(&stage->arrays[i]->public.layout.recipe, &layout->recipe)) {
        ltune_array_free(TAKE(stage->arrays[i]));
        stage->filled[i] = false;
        TRY(block_reserve(stage, &stage->backing[i], layout->size_bytes));
        TRY(array_new(stage->session->queue, layout, stage->backing[i].buffer, &stage->arrays[i]));
    }
    if (!declared->input || stage->filled[i])
        return 0;
    TRY(verifier_fill(stage->verifier, plan, i, stage->backing[i].buffer));
    TRY(stage_publish(stage, plan, i));
    stage->filled[i] = !declared->written;
    return 0;
}

int stage_set(Stage *stage, const Plan *plan) {
    for (unsigned i = 0; i < plan->recipe.n_arrays; i++)
        TRY(stage_set_array(stage, plan, i));
    return 0;
}

int stage_poison(Stage *stage, const Plan *plan, bool have_answers) {
    for (unsigned i = 0; i < plan->recipe.n_arrays; i++) {
        if (plan->workload->arrays[i].input)
            continue;
        TRY(verifier_poison(stage->verifier, plan, i, stage->backing[i].buffer,
                            have_answers ? stage->right[i].buffer : NULL));
        TRY(stage_publish(stage, plan, i));
    }
    return 0;
}

int stage_adopt(Stage *stage, const Plan *plan) {
    for (unsigned i = 0; i < plan->recipe.n_arrays; i++) {
        uint64_t size_bytes = plan->layouts[i].size_bytes;

        if (!plan->workload->arrays[i].written)
            continue;
        TRY(block_reserve(stage, &stage->right[i], size_bytes));
        TRY(buffer_copy(stage->session->queue, stage->right[i].buffer, 0, stage->backing[i].buffer,
                        0, size_bytes, NULL));
    }
    return 0;
}

int stage_compare(Stage *stage, const Plan *plan) {
    for (unsigned i = 0; i < plan->recipe.n_arrays; i++) {
        cl_mem backing = stage->backing[i].buffer;

        if (!plan->workload->arrays[i].written)
            continue;
        if (has_own_memory(plan, i))
            TRY(array_image_to_buffer(stage->arrays[i], backing, NULL));
        int r = verifier_compare(stage->verifier, plan, i, backing, stage->right[i].buffer);
        if (r < 0) {
            /* What went wrong here may have written over an input too. */
            memset(stage->filled, false, sizeof stage->filled);
            return r;
        }
    }
    return 0;
}

int stage_convert(Stage *stage, const Plan *plan, uint64_t *ret_ns) {
    *ret_ns = 0;
    for (unsigned i = 0; i < plan->recipe.n_arrays; i++) {
        const WorkloadArray *declared = &plan->workload->arrays[i];
        Layout layout = layout_packed(&plan->layouts[i].format);
        CLEANUP(ltune_array_free) ltune_array *packed = NULL;
        __attribute__((cleanup(span_clear))) Span span = {0};
        uint64_t ns;

        if (plan->recipe.arrays[i].storage == STORAGE_BUFFER &&
            layout_same_strides(&layout, &plan->layouts[i]))
            continue;
        TRY(block_reserve(stage, &stage->spare, layout.size_bytes));
        TRY(array_new(stage->session->queue, &layout, stage->spare.buffer, &packed));
        stage->filled[i] = false;
        if (declared->input)
            TRY(array_convert(stage->arrays[i], packed, &span));
        if (declared->output)
            TRY(array_convert(packed, stage->arrays[i], &span));
        TRY(span_finish(&span, &ns));
        *ret_ns += ns;
    }
    return 0;
}

int stage_copy(Stage *stage, uint64_t bytes, uint64_t piece_bytes, uint64_t *ret_ns) {
    __attribute__((cleanup(span_clear))) Span span = {0};
    Block *from = &stage->backing[0];

    for (unsigned i = 0; i < MAX_ARRAYS; i++)
        if (stage->backing[i].size_bytes > from->size_bytes)
            from = &stage->backing[i];
    piece_bytes = MIN(piece_bytes, bytes);
    TRY(block_reserve(stage, from, piece_bytes));
    TRY(block_reserve(stage, &stage->spare, piece_bytes));
    for (uint64_t done = 0; done < bytes; done += piece_bytes)
        TRY(buffer_copy(stage->session->queue, stage->spare.buffer, 0, from->buffer, 0,
                        MIN(piece_bytes, bytes - done), &span));
    return span_finish(&span, ret_ns);
}

bool stage_responds(const Stage *stage) {
    cl_uint pixel;

    return clEnqueueReadBuffer(stage->session->queue, stage->anchor->buffer, CL_TRUE, 0,
                               sizeof pixel, &pixel, 0, NULL, NULL) == CL_SUCCESS;
}
