#include "tuner/measure/transfer.h"

#include "client/library/array/array.h"
#include "tuner/search/request.h"

#include <inttypes.h>
#include <string.h>

#define POISON 0xa5

/* Enough for a transfer's fixed costs to vanish. */
#define SLICE_BYTES (UINT64_C(8) << 20)

struct RoundTrip {
    cl_command_queue queue;
    Format whole, slice;
    uint8_t *sent, *returned;
    ltune_array *array;
    ltune_array *keeper; /* keeps compiled kernels and scratch memory from plan to plan */
};

/* No byte is POISON, so none that a transfer misses can look right. */
static void randomise(uint8_t *bytes, uint64_t size) {
    uint64_t state = HASH_START;

    for (uint64_t i = 0; i < size; i += sizeof state) {
        state = state * UINT64_C(6364136223846793005) + 1;
        /* One bit repeats its neighbour, where POISON's differs. */
        uint64_t word = state ^ state >> 29, low_bits = UINT64_C(0x0101010101010101);
        word = (word & ~low_bits) | (word >> 1 & low_bits);
        memcpy(bytes + i, &word, MIN(sizeof word, size - i));
    }
}

int round_trip_new(cl_command_queue queue, const Format *format, RoundTrip **ret) {
    CLEANUP(round_trip_free) RoundTrip *trip = calloc(1, sizeof *trip);
    Layout one_byte = layout_packed(&(Format){TYPE_U8, 1, {1, {1, 1, 1, 1}}});

    if (!trip)
        return fail_memory();
    trip->queue = queue;
    trip->whole = trip->slice = *format;
    while (format_packed_bytes(&trip->slice) > SLICE_BYTES)
        shape_shrink(&trip->slice.shape);
    trip->sent = malloc(format_packed_bytes(format));
    trip->returned = malloc(format_packed_bytes(format));
    if (!trip->sent || !trip->returned)
        return fail_memory();
    randomise(trip->sent, format_packed_bytes(format));
    TRY(array_new(queue, &one_byte, NULL, &trip->keeper));
    *ret = TAKE(trip);
    return 0;
}

void round_trip_free(RoundTrip *trip) {
    if (!trip)
        return;
    ltune_array_free(trip->array);
    ltune_array_free(trip->keeper);
    free(trip->sent);
    free(trip->returned);
    free(trip);
}

/* Returns 1 if the plan is not the one before. */
static int adopt(RoundTrip *trip, const Plan *plan, const Format *format) {
    const Layout *had = trip->array ? &trip->array->public.layout : NULL;
    Layout layout;

    TRY(layout_compute(format, &plan->recipe.arrays[plan->workload->first_input], &layout));
    bool changed = !had || !array_recipe_equal(&had->recipe, &layout.recipe) ||
                   !format_equal(&had->format, format);
    if (changed) {
        ltune_array_free(TAKE(trip->array));
        TRY(array_new(trip->queue, &layout, NULL, &trip->array));
    }
    changed |= trip->array->transfer != plan->recipe.transfer;
    changed |= trip->array->pinned != plan->recipe.pinned;
    trip->array->transfer = plan->recipe.transfer;
    trip->array->pinned = plan->recipe.pinned;
    return changed;
}

static int travel(RoundTrip *trip) {
    TRY(ltune_array_upload(trip->array, trip->sent));
    return ltune_array_download(trip->array, trip->returned);
}

int round_trip_verify(RoundTrip *trip, const Plan *plan, bool whole) {
    const Format *format = whole ? &trip->whole : &trip->slice;
    uint8_t pixel[MAX_CHANNELS * sizeof(cl_double)];
    uint64_t at = 0;

    TRY(adopt(trip, plan, format));
    memset(pixel, POISON, sizeof pixel);
    TRY(ltune_array_fill(trip->array, NULL, NULL, pixel));
    memset(trip->returned, POISON, format_packed_bytes(format));
    TRY(travel(trip));
    if (memcmp(trip->sent, trip->returned, format_packed_bytes(format)) == 0)
        return 0;
    while (trip->sent[at] == trip->returned[at])
        at++;
    return fail(EBADMSG, "byte %" PRIu64 " left as %u and returned as %u", at, trip->sent[at],
                trip->returned[at]);
}

int round_trip_time(RoundTrip *trip, const Plan *plan, bool whole, uint64_t *ret_ns) {
    const Format *format = whole ? &trip->whole : &trip->slice;
    double scale = (double)shape_pixels(&trip->whole.shape) / (double)shape_pixels(&format->shape);
    int changed = adopt(trip, plan, format);

    TRY(changed);
    if (changed)
        TRY(travel(trip));

    uint64_t start = now_ns();
    TRY(travel(trip));
    *ret_ns = (uint64_t)((double)(now_ns() - start) * scale);
    return 0;
}
