#include "schema/ordinary/analysis.h"

#include <stdio.h>

const Names rewrite_step_names = {
    "step", REWRITE_STEP_COUNT,
    (const char *const[]){"workGroup", "facts", "block", "pitch", "planar", "storage"}};

/* True, or the reason. */
static json_t *permission_to_json(const Permission *permission) {
    return permission->allowed ? json_true() : text_to_json(permission->reason);
}

static int read_permission(const json_t *json, const char *key, Permission *ret) {
    const char *reason = "";
    ret->allowed = json_is_true(json_object_get(json, key));
    if (!ret->allowed)
        TRY(field_string(json, key, REQUIRED, &reason));
    snprintf(ret->reason, sizeof ret->reason, "%s", reason);
    return 0;
}

static json_t *stride_to_json(int64_t stride) {
    return stride == STRIDE_UNKNOWN ? json_null() : json_integer(stride);
}

static int64_t stride_from_json(const json_t *json) {
    return json_is_integer(json) ? json_integer_value(json) : STRIDE_UNKNOWN;
}

static json_t *argument_to_json(const ArgumentAnalysis *a) {
    json_t *json = json_pack(
        "{so sb sb sb sb so so so si sb si si si s[ooo] so}", "name", text_to_json(a->name),
        "integer", a->integer, "read", a->read, "written", a->written, "steers", a->steers,
        "traced", permission_to_json(&a->traced), "layout", permission_to_json(&a->layout),
        "storage", permission_to_json(&a->storage), "elementBytes", a->element_bytes, "floating",
        a->floating, "unitBytes", a->unit_bytes, "accessBytes", a->access_bytes, "recordBytes",
        a->record_bytes, "strideBytes", stride_to_json(a->stride_bytes[0]),
        stride_to_json(a->stride_bytes[1]), stride_to_json(a->stride_bytes[2]), "loopStrideBytes",
        stride_to_json(a->loop_stride_bytes));
    if (a->row_count)
        json_object_set_new(json, "rowBytes", u64_list_to_json(a->row_bytes, a->row_count));
    return json;
}

static int argument_from_json(const json_t *json, ArgumentAnalysis *ret) {
    const char *name = "";
    TRY(field_string(json, "name", REQUIRED, &name));
    snprintf(ret->name, sizeof ret->name, "%s", name);
    TRY(field_bool(json, "integer", REQUIRED, &ret->integer));
    TRY(field_bool(json, "read", REQUIRED, &ret->read));
    TRY(field_bool(json, "written", REQUIRED, &ret->written));
    TRY(field_bool(json, "steers", REQUIRED, &ret->steers));
    TRY(field_bool(json, "floating", REQUIRED, &ret->floating));
    TRY(read_permission(json, "traced", &ret->traced));
    TRY(read_permission(json, "layout", &ret->layout));
    TRY(read_permission(json, "storage", &ret->storage));
    TRY(field_unsigned(json, "elementBytes", REQUIRED, 0, INT32_MAX, &ret->element_bytes));
    TRY(field_unsigned(json, "unitBytes", REQUIRED, 0, INT32_MAX, &ret->unit_bytes));
    TRY(field_unsigned(json, "accessBytes", REQUIRED, 0, INT32_MAX, &ret->access_bytes));
    TRY(field_unsigned(json, "recordBytes", REQUIRED, 0, INT32_MAX, &ret->record_bytes));
    int rows =
        field_u64_list(json, "rowBytes", OPTIONAL, 1, INT64_MAX, MAX_ROW_LENGTHS, ret->row_bytes);
    TRY(rows);
    ret->row_count = rows;
    for (unsigned axis = 0; axis < 3; axis++)
        ret->stride_bytes[axis] =
            stride_from_json(json_array_get(json_object_get(json, "strideBytes"), axis));
    ret->loop_stride_bytes = stride_from_json(json_object_get(json, "loopStrideBytes"));
    return 0;
}

json_t *kernel_analysis_to_json(const KernelAnalysis *analysis) {
    json_t *steps = json_object(), *arguments = json_array();
    for (unsigned step = 0; step < REWRITE_STEP_COUNT; step++)
        json_object_set_new(steps, rewrite_step_names.names[step],
                            permission_to_json(&analysis->steps[step]));
    for (unsigned i = 0; i < analysis->argument_count; i++)
        json_array_append_new(arguments, argument_to_json(&analysis->arguments[i]));
    return json_pack("{so so sb sb sb sb sb sb so}", "steps", steps, "restricted",
                     permission_to_json(&analysis->restricted), "barriers", analysis->barriers,
                     "atomics", analysis->atomics, "prints", analysis->prints, "localMemory",
                     analysis->local_memory, "loops", analysis->loops, "wholeGroups",
                     analysis->whole_groups, "arguments", arguments);
}

int kernel_analysis_from_json(const json_t *json, KernelAnalysis *ret) {
    json_t *steps = NULL, *arguments = NULL;
    *ret = (KernelAnalysis){0};
    TRY(field_object(json, "steps", REQUIRED, &steps));
    for (unsigned step = 0; step < REWRITE_STEP_COUNT; step++)
        TRY(read_permission(steps, rewrite_step_names.names[step], &ret->steps[step]));
    TRY(read_permission(json, "restricted", &ret->restricted));
    TRY(field_bool(json, "barriers", REQUIRED, &ret->barriers));
    TRY(field_bool(json, "atomics", REQUIRED, &ret->atomics));
    TRY(field_bool(json, "prints", REQUIRED, &ret->prints));
    TRY(field_bool(json, "localMemory", REQUIRED, &ret->local_memory));
    TRY(field_bool(json, "loops", REQUIRED, &ret->loops));
    TRY(field_bool(json, "wholeGroups", OPTIONAL, &ret->whole_groups));
    TRY(field_array(json, "arguments", REQUIRED, &arguments));
    if (json_array_size(arguments) > LAUNCH_MAX_ARGUMENTS)
        return fail(EINVAL, "a kernel can have %d arguments", LAUNCH_MAX_ARGUMENTS);
    ret->argument_count = json_array_size(arguments);
    for (unsigned i = 0; i < ret->argument_count; i++)
        TRY(argument_from_json(json_array_get(arguments, i), &ret->arguments[i]));
    return 0;
}
