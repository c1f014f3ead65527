#include "client/library/array/overlap.h"

#include "client/library/array/geometry.h"

/* After so many steps the arrays count as overlapping. */
#define MAX_STEPS_OF_SEARCH 1000000

/* Two arrays meet if some multiples of these strides add up to the distance between them. */
typedef struct {
    int64_t stride, most;
} Term;

typedef struct {
    Term terms[2 * N_AXES + 1];
    unsigned n_terms, steps;
} Sum;

/* Keeps the longest stride first, and each once. */
static void sum_add(Sum *sum, Term term) {
    unsigned i = 0;

    if (term.most == 0)
        return;
    while (i < sum->n_terms && sum->terms[i].stride > term.stride)
        i++;
    if (i < sum->n_terms && sum->terms[i].stride == term.stride) {
        sum->terms[i].most += term.most;
        return;
    }
    for (unsigned later = sum->n_terms++; later > i; later--)
        sum->terms[later] = sum->terms[later - 1];
    sum->terms[i] = term;
}

static bool sum_reaches(Sum *sum, unsigned first, int64_t distance) {
    int64_t rest = 0;

    if (first == sum->n_terms || distance < 0)
        return distance == 0;
    for (unsigned i = first + 1; i < sum->n_terms; i++)
        rest += sum->terms[i].stride * sum->terms[i].most;

    Term term = sum->terms[first];
    for (int64_t n = MIN(term.most, distance / term.stride);
         n >= 0 && distance - n * term.stride <= rest; n--)
        if (++sum->steps > MAX_STEPS_OF_SEARCH ||
            sum_reaches(sum, first + 1, distance - n * term.stride))
            return true;
    return false;
}

/* The memory object under any images and sub-buffers. Adds where the array's own starts in it. */
static cl_mem root_of(const ltune_array *array, int64_t *offset) {
    cl_mem memory = ltune_array_memory(array), parent;

    while (clGetMemObjectInfo(memory, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent, NULL) ==
               CL_SUCCESS &&
           parent) {
        size_t origin = 0;

        clGetMemObjectInfo(memory, CL_MEM_OFFSET, sizeof origin, &origin, NULL);
        *offset += (int64_t)origin;
        memory = parent;
    }
    return memory;
}

static bool regions_meet(const uint64_t *a, const uint64_t *b, const uint64_t *extent,
                         unsigned rank) {
    for (unsigned axis = 0; axis < rank; axis++) {
        uint64_t a_start = a ? a[axis] : 0, b_start = b ? b[axis] : 0;

        if (MAX(a_start, b_start) - MIN(a_start, b_start) >= extent[axis])
            return false;
    }
    return true;
}

bool arrays_overlap(const ltune_array *a, const uint64_t *a_origin, const ltune_array *b,
                    const uint64_t *b_origin, const uint64_t *extent) {
    Copy sides[2];
    Sum sum = {0};

    if (copy_from_region(&a->public.layout, a_origin, extent, &sides[0]) <= 0 ||
        copy_from_region(&b->public.layout, b_origin, extent, &sides[1]) <= 0)
        return false;
    if (a->id == b->id)
        return regions_meet(a_origin, b_origin, sides[0].extent,
                            a->public.layout.format.shape.rank);
    if (root_of(a, &sides[0].to.offset) != root_of(b, &sides[1].to.offset))
        return false;
    if (copy_has_blocks(&sides[0]) || copy_has_blocks(&sides[1]))
        return true;

    /* Counting b's bytes back from its last makes every term positive. */
    for (unsigned i = 0; i < 2; i++) {
        sum_add(&sum, (Term){1, sides[i].element_bytes - 1});
        for (unsigned axis = 0; axis < N_AXES; axis++)
            sum_add(&sum, (Term){sides[i].to.stride[axis], (int64_t)sides[i].extent[axis] - 1});
    }
    int64_t last = sides[1].to.offset + (int64_t)copy_reach_bytes(&sides[1], &sides[1].to) - 1;
    return sum_reaches(&sum, 0, last - sides[0].to.offset);
}
