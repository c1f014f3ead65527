/* A workload that the daemon knows and the application only names. Its arrays can be allocated, and
 * other source can reuse its layouts, but it has no kernel to build. */
#include "client/library/query/query.h"

#include "schema/workload/manifest.h"

#include <string.h>

static int read_name(const json_t *json, char ret[NAME_SIZE]) {
    const char *name;

    TRY(field_string(json, "name", REQUIRED, &name));
    return identifier_copy(name, strlen(name), ret);
}

static int read_arrays(const json_t *list, Workload *workload, Plan *plan) {
    for (unsigned i = 0; i < plan->recipe.n_arrays; i++) {
        const json_t *json = json_array_get(list, i);
        WorkloadArray *array = &workload->arrays[workload->n_arrays++];
        Format format;

        TRY(read_name(json, array->name));
        TRY(format_from_json(json, &format));
        TRY(border_from_json(json, array));
        TRY(layout_compute(&format, &plan->recipe.arrays[i], &plan->layouts[i]));
        array->layout_of = i;
        array->total = format.shape.rank == 1 && format.shape.extent[0] == 1;
        TRY(field_bool(json, "accumulator", OPTIONAL, &array->total));
    }
    return 0;
}

static int read_kernels(const json_t *list, Workload *workload, const Recipe *recipe) {
    for (unsigned i = 0; i < recipe->n_kernels; i++) {
        const KernelRecipe *launch = &recipe->kernels[i];
        Kernel *kernel = &workload->kernels[workload->n_kernels++];

        TRY(read_name(json_array_get(list, i), kernel->name));
        kernel->form = launch->steps > 1 && !launch->tile.used ? FORM_SUM : FORM_PIXEL;
    }
    return 0;
}

static bool same_memory(const json_t *a, const json_t *b) {
    static const char *const keys[] = {"storage", "strideBytes", "channelStrideBytes", "sizeBytes"};

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (!json_equal(json_object_get(a, keys[i]), json_object_get(b, keys[i])))
            return false;
    return true;
}

/* A reply names no roles. The first array in the reply's layout is taken for the input, and the
 * last of the others for the output. */
static void assign_roles(const json_t *list, const json_t *first_layout, Workload *workload) {
    for (unsigned i = workload->n_arrays; i-- > 0;)
        if (same_memory(json_object_get(json_array_get(list, i), "layout"), first_layout))
            workload->first_input = i;
    workload->arrays[workload->first_input].input = true;
    workload->arrays[workload->first_input].total = false;
    for (unsigned i = workload->n_arrays; i-- > 0;)
        if (!workload->arrays[i].input && !workload->arrays[i].total) {
            workload->arrays[i].output = workload->arrays[i].written = true;
            break;
        }
}

int plan_from_name(const Problem *problem, const Device *device, const json_t *stage,
                   const json_t *first_layout, Workload **ret_workload, Plan *ret) {
    CLEANUP(workload_free) Workload *workload = calloc(1, sizeof *workload);
    const json_t *arrays = json_object_get(stage, "arrays");
    Plan plan = {.workload = workload};

    if (!workload)
        return fail_memory();
    memcpy(workload->name, problem->pattern, NAME_SIZE);
    TRY(recipe_from_json(json_object_get(stage, "recipe"), &plan.recipe));
    TRY(read_arrays(arrays, workload, &plan));
    TRY(read_kernels(json_object_get(stage, "kernels"), workload, &plan.recipe));
    assign_roles(arrays, first_layout, workload);
    TRY(plan_accepted(&plan, &problem->accept));
    TRY(plan_fits(&plan, &device->limits));
    plan_echo_orders(&plan, &problem->accept);
    *ret = plan;
    *ret_workload = TAKE(workload);
    return 0;
}
