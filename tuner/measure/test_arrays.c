#include "tuner/measure/test_arrays.h"

#include <string.h>

static void block_clear(Block *block) {
    if (block->buffer)
        clReleaseMemObject(block->buffer);
    *block = (Block){0};
}

/* Leaves room for a padded pitch, so that few layouts need a new buffer. */
static int block_reserve(const TestArrays *self, Block *block, uint64_t size_bytes) {
    uint64_t most = MAX(self->session->device.limits.max_allocation_bytes, size_bytes);

    if (block->size_bytes >= size_bytes)
        return 0;
    block_clear(block);
    size_bytes = MIN(size_bytes + size_bytes / 8, most);
    TRY(buffer_new(self->session->queue, CL_MEM_READ_WRITE, size_bytes, NULL, &block->buffer));
    block->size_bytes = size_bytes;
    return 0;
}

void test_arrays_reset(TestArrays *self, uint64_t keep_bytes) {
    uint64_t held_bytes = self->spare.size_bytes;

    for (unsigned i = 0; i < MAX_ARRAYS; i++) {
        ltune_array_free(TAKE(self->arrays[i]));
        free(TAKE(self->samples[i].values));
        held_bytes += self->backing[i].size_bytes + self->right[i].size_bytes;
    }
    if (held_bytes <= keep_bytes)
        return;
    for (unsigned i = 0; i < MAX_ARRAYS; i++) {
        block_clear(&self->backing[i]);
        block_clear(&self->right[i]);
    }
    block_clear(&self->spare);
}

void test_arrays_clear(TestArrays *self) {
    test_arrays_reset(self, 0);
    verifier_free(TAKE(self->verifier));
    ltune_array_free(TAKE(self->anchor));
}

int test_arrays_open(TestArrays *self, const Plan *plan) {
    Layout pixel = layout_packed(&(Format){TYPE_U32, 1, {1, {1, 1, 1, 1}}});

    if (!self->anchor)
        TRY(array_new(self->session->queue, &pixel, NULL, &self->anchor));
    if (!self->verifier)
        TRY(verifier_new(self->session, &self->verifier));
    for (unsigned i = 0; plan->recipe.n_kernels > 0 && i < plan->recipe.n_arrays; i++)
        TRY(verifier_prepare(self->verifier, &plan->layouts[i]));
    return 0;
}

static bool has_own_memory(const Plan *plan, unsigned array) {
    return plan->recipe.arrays[array].storage == STORAGE_IMAGE;
}

/* Hands what has been written to an array's backing on to its image. */
static int test_arrays_publish(TestArrays *self, const Plan *plan, unsigned array) {
    return has_own_memory(plan, array)
               ? array_buffer_to_image(self->backing[array].buffer, self->arrays[array], NULL)
               : 0;
}

static int test_arrays_set_array(TestArrays *self, const Plan *plan, unsigned i) {
    const WorkloadArray *declared = &plan->workload->arrays[i];
    const Layout *layout = &plan->layouts[i];

    if (!self->arrays[i] ||
        !array_recipe_equal(&self->arrays[i]->public.layout.recipe, &layout->recipe)) {
        ltune_array_free(TAKE(self->arrays[i]));
        self->filled[i] = false;
        TRY(block_reserve(self, &self->backing[i], layout->size_bytes));
        TRY(array_new(self->session->queue, layout, self->backing[i].buffer, &self->arrays[i]));
    }
    if (!declared->input || self->filled[i])
        return 0;
    TRY(verifier_fill(self->verifier, plan, i, self->set, self->backing[i].buffer));
    TRY(test_arrays_publish(self, plan, i));
    self->filled[i] = !declared->written;
    return 0;
}

int test_arrays_set(TestArrays *self, const Plan *plan) {
    for (unsigned i = 0; i < plan->recipe.n_arrays; i++)
        TRY(test_arrays_set_array(self, plan, i));
    return 0;
}

void test_arrays_use(TestArrays *self, DataSet set) {
    self->set = set;
    memset(self->filled, false, sizeof self->filled);
}

int test_arrays_poison(TestArrays *self, const Plan *plan, bool have_answers) {
    for (unsigned i = 0; i < plan->recipe.n_arrays; i++) {
        if (plan->workload->arrays[i].input)
            continue;
        TRY(verifier_poison(self->verifier, plan, i, self->backing[i].buffer,
                            have_answers ? self->right[i].buffer : NULL));
        TRY(test_arrays_publish(self, plan, i));
    }
    return 0;
}

int test_arrays_adopt(TestArrays *self, const Plan *plan) {
    for (unsigned i = 0; i < plan->recipe.n_arrays; i++) {
        uint64_t size_bytes = plan->layouts[i].size_bytes;

        if (!plan->workload->arrays[i].written)
            continue;
        TRY(block_reserve(self, &self->right[i], size_bytes));
        TRY(buffer_copy(self->session->queue, self->right[i].buffer, 0, self->backing[i].buffer, 0,
                        size_bytes, NULL));
        free(TAKE(self->samples[i].values));
        TRY(verifier_sample(self->verifier, &plan->layouts[i].format, self->right[i].buffer,
                            &self->samples[i]));
        TRY(tolerance_fit(plan->workload, &self->samples[i], self->set.kind != DATA_USUAL,
                          &self->tolerances[i]));
    }
    return 0;
}

int test_arrays_compare(TestArrays *self, const Plan *plan) {
    for (unsigned i = 0; i < plan->recipe.n_arrays; i++) {
        cl_mem backing = self->backing[i].buffer;

        if (!plan->workload->arrays[i].written)
            continue;
        if (has_own_memory(plan, i))
            TRY(array_image_to_buffer(self->arrays[i], backing, NULL));
        int r = verifier_compare(self->verifier, plan, i, &self->tolerances[i], backing,
                                 self->right[i].buffer);
        if (r < 0) {
            /* What went wrong here may have written over an input too. */
            memset(self->filled, false, sizeof self->filled);
            return r;
        }
    }
    return 0;
}

int test_arrays_convert(TestArrays *self, const Plan *plan, uint64_t *ret_ns) {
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
        TRY(block_reserve(self, &self->spare, layout.size_bytes));
        TRY(array_new(self->session->queue, &layout, self->spare.buffer, &packed));
        self->filled[i] = false;
        if (declared->input)
            TRY(array_convert(self->arrays[i], packed, &span));
        if (declared->output)
            TRY(array_convert(packed, self->arrays[i], &span));
        TRY(span_finish(&span, &ns));
        *ret_ns += ns;
    }
    return 0;
}

int test_arrays_lend(TestArrays *self, const Workload *workload, uint64_t size_bytes,
                     cl_mem *ret_from, cl_mem *ret_to) {
    Block *from = &self->backing[0], *to = &self->spare;

    /* In a CPU's caches, a further buffer would take the place of the winner's. */
    for (unsigned i = 0; self->session->runs_on_host && i < workload->n_arrays; i++)
        if (i > 0 && !workload->arrays[i].input && self->backing[i].size_bytes >= size_bytes &&
            from->size_bytes >= size_bytes)
            to = &self->backing[i];
    for (unsigned i = 0; to == &self->spare && i < MAX_ARRAYS; i++)
        if (self->backing[i].size_bytes > from->size_bytes)
            from = &self->backing[i];
    TRY(block_reserve(self, from, size_bytes));
    TRY(block_reserve(self, to, size_bytes));
    *ret_from = from->buffer;
    *ret_to = to->buffer;
    return 0;
}

bool test_arrays_responds(const TestArrays *self) {
    cl_uint pixel;

    return clEnqueueReadBuffer(self->session->queue, self->anchor->buffer, CL_TRUE, 0, sizeof pixel,
                               &pixel, 0, NULL, NULL) == CL_SUCCESS;
}
