#include "tuner/transfer.h"

#include "client/array/array.h"

#include <inttypes.h>
#include <string.h>

#define POISON 0xa5

struct RoundTrip {
    cl_command_queue queue;
    uint64_t size_bytes;
    uint8_t *sent, *returned;
    ltune_array *array;
    ltune_array *keeper; /* keeps compiled kernels and scratch memory from plan to plan */
};

/* No byte is POISON, so none that a transfer misses can look right. */
static void randomise(uint8_t *bytes, uint64_t size) {
    uint64_t state = HASH_START;

    for (uint64_t i = 0; i < size; i++) {
        state = state * UINT64_C(6364136223846793005) + 1;
        bytes[i] = state >> 56 == POISON ? 0 : (uint8_t)(state >> 56);
    }
}

int round_trip_new(cl_command_queue queue, const Format *format, RoundTrip **ret) {
    CLEANUP(round_trip_free) RoundTrip *trip = calloc(1, sizeof *trip);
    Layout one_byte = layout_packed(&(Format){TYPE_U8, 1, {1, {1, 1, 1, 1}}});

    if (!trip)
        return fail_memory();
    trip->queue = queue;
    trip->size_bytes = format_packed_bytes(format);
    trip->sent = malloc(trip->size_bytes);
    trip->returned = malloc(trip->size_bytes);
    if (!trip->sent || !trip->returned)
        return fail_memory();
    randomise(trip->sent, trip->size_bytes);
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
static int adopt(RoundTrip *trip, const Plan *plan) {
    const Layout *layout = &plan->layouts[plan->workload->first_input];
    bool changed =
        !trip->array || !array_recipe_equal(&trip->array->public.layout.recipe, &layout->recipe);

    if (format_packed_bytes(&layout->format) != trip->size_bytes)
        return fail(EINVAL, "the plan's array is not of the round trip's size");
    if (changed) {
        ltune_array_free(TAKE(trip->array));
        TRY(array_new(trip->queue, layout, NULL, &trip->array));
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

int round_trip_verify(RoundTrip *trip, const Plan *plan) {
    uint8_t pixel[MAX_CHANNELS * sizeof(cl_double)];
    uint64_t at = 0;

    TRY(adopt(trip, plan));
    memset(pixel, POISON, sizeof pixel);
    TRY(ltune_array_fill(trip->array, NULL, NULL, pixel));
    memset(trip->returned, POISON, trip->size_bytes);
    TRY(travel(trip));
    if (memcmp(trip->sent, trip->returned, trip->size_bytes) == 0)
        return 0;
    while (trip->sent[at] == trip->returned[at])
        at++;
    return fail(EBADMSG, "byte %" PRIu64 " left as %u and returned as %u", at, trip->sent[at],
                trip->returned[at]);
}

int round_trip_time(RoundTrip *trip, const Plan *plan, uint64_t *ret_ns) {
    int changed = adopt(trip, plan);

    TRY(changed);
    if (changed)
        TRY(travel(trip));

    uint64_t start = now_ns();
    TRY(travel(trip));
    *ret_ns = now_ns() - start;
    return 0;
}
