#include "tuner/search/request.h"

#include <string.h>

/* Padding, images and the right answer make a tune hold about this many times the arrays. */
#define COPIES_HELD 3

static int read_workload(const json_t *json, Request *request) {
    WorkloadText text;
    json_t *given = NULL;

    TRY(field_object(json, "workload", OPTIONAL, &given));
    if (!given) {
        request->workload = workload_builtin(request->problem.pattern);
        return request->workload ? 0
                                 : fail(ENOENT, "there is no pattern \"%s\"; give its source",
                                        request->problem.pattern);
    }
    TRY(workload_text_from_json(given, &text));
    TRY(workload_parse(&text, &request->submitted));
    request->workload = request->submitted;
    return 0;
}

static int read_recipe(const json_t *json, const char *key, Presence presence, Recipe *ret) {
    json_t *recipe = NULL;

    TRY(field_object(json, key, presence, &recipe));
    return recipe ? recipe_from_json(recipe, ret) : 0;
}

static int read_avoided(const json_t *json, Request *request) {
    json_t *list = NULL, *candidate;
    size_t i;

    TRY(field_array(json, "avoid", OPTIONAL, &list));
    request->avoided = calloc(json_array_size(list) + 1, sizeof *request->avoided);
    if (!request->avoided)
        return fail_memory();
    json_array_foreach (list, i, candidate) {
        Avoided *avoided = &request->avoided[request->n_avoided++];

        avoided->reason = "it crashed or hung earlier";
        TRY(read_recipe(candidate, "recipe", REQUIRED, &avoided->recipe));
        TRY(field_string(candidate, "reason", OPTIONAL, &avoided->reason));
    }
    return 0;
}

static int read_others(const json_t *json, Request *request) {
    json_t *list = NULL;

    TRY(field_array(json, "others", OPTIONAL, &list));
    request->n_others = MIN(json_array_size(list), MAX_OTHERS);
    for (size_t i = 0; i < request->n_others; i++)
        TRY(read_recipe(json_array_get(list, i), "recipe", REQUIRED, &request->others[i]));
    return 0;
}

static int read_layouts(const json_t *json, Request *request) {
    json_t *list = NULL, *layout;
    size_t i;

    TRY(field_array(json, "layouts", OPTIONAL, &list));
    if (json_array_size(list) > MAX_WANTED_LAYOUTS)
        return fail(E2BIG, "a tune takes at most %d layouts", MAX_WANTED_LAYOUTS);
    json_array_foreach (list, i, layout)
        TRY(array_recipe_from_json(layout, &request->layouts[request->n_layouts++]));
    return field_bool(json, "everyLayout", OPTIONAL, &request->every_layout);
}

int request_read(const json_t *json, const Device *device, Request *request) {
    unsigned effort = EFFORT_NORMAL;
    uint64_t budget_ms = 0;
    json_t *problem;

    request->device = device;
    TRY(field_object(json, "problem", REQUIRED, &problem));
    TRY(problem_from_json(problem, &request->problem));
    request->problem.features = FEATURES_ALL; /* a result serves every caller, whoever asked */
    TRY(read_workload(json, request));
    memcpy(request->problem.source_hash, request->workload->hash, HASH_TEXT_SIZE);

    TRY(field_enum(json, "effort", OPTIONAL, &effort_names, &effort));
    TRY(field_u64(json, "budgetMs", OPTIONAL, 0, INT64_MAX / 1000000, &budget_ms));
    TRY(field_u64(json, "memoryBudgetBytes", OPTIONAL, 0, INT64_MAX,
                  &request->memory_budget_bytes));
    TRY(field_bool(json, "acceptNoisy", OPTIONAL, &request->accept_noisy));
    request->effort = effort;
    request->budget_ns = budget_ms * UINT64_C(1000000);

    TRY(read_recipe(json, "standing", OPTIONAL, &request->standing));
    TRY(read_recipe(json, "hint", OPTIONAL, &request->hint));
    TRY(read_avoided(json, request));
    TRY(read_others(json, request));
    return read_layouts(json, request);
}

void request_clear(Request *request) {
    workload_free(request->submitted);
    free(request->avoided);
}

static int measured_fits(const Request *request, bool *ret) {
    const Limits *limits = &request->device->limits;
    Format formats[MAX_ARRAYS];
    uint64_t total = 0, largest = 0;

    TRY(workload_formats(request->workload, &request->measured, formats));
    for (unsigned i = 0; i < request->workload->n_arrays; i++) {
        total += format_packed_bytes(&formats[i]);
        largest = MAX(largest, format_packed_bytes(&formats[i]));
    }
    *ret = total <= limits->memory_bytes / 4 && largest <= limits->max_allocation_bytes &&
           (!request->memory_budget_bytes || total * COPIES_HELD <= request->memory_budget_bytes);
    return 0;
}

/* Halves the longest axis but the first. Only a single row is ever shortened. */
bool shape_shrink(Shape *shape) {
    unsigned longest = 1;

    for (unsigned axis = 2; axis < MAX_RANK; axis++)
        if (shape->extent[axis] >= shape->extent[longest])
            longest = axis;
    if (shape->extent[longest] == 1)
        longest = 0;
    if (shape->extent[longest] == 1)
        return false;
    shape->extent[longest] = divide_up(shape->extent[longest], 2);
    return true;
}

int request_fit(Request *request) {
    Plan any;
    bool fits;

    TRY(plan_default(request->workload, &request->problem, request->device, &any));
    request->measured = request->problem.format;
    do {
        TRY(measured_fits(request, &fits));
    } while (!fits && shape_shrink(&request->measured.shape));
    if (!fits)
        return fail(E2BIG, "even one pixel of this workload needs more memory than tuning may use; "
                           "raise the memory budget");
    return 0;
}
