/* Which kernels a baseline launches, and over which grids. */
#include "schema/ordinary/source.h"
#include "schema/plan/options.h"
#include "tuner/baseline/originals.h"
#include "tuner/replay/original.h"

#include <string.h>

/* Parameters are matched by name, which drivers keep only if asked. */
static int program_open(const Baseline *baseline, const json_t *source, cl_program *ret) {
    json_auto_t *copy = json_deep_copy(source);
    json_t *unit;
    size_t i;

    if (!copy)
        return fail_memory();
    json_array_foreach (json_object_get(copy, "units"), i, unit)
        json_object_set_new(
            unit, "options",
            json_sprintf("%s -cl-kernel-arg-info", program_source_unit(source, i).options));
    return original_build(baseline->session, copy, ret);
}

/* With a ; before and after each. */
static int program_list_kernels(cl_program program, Text *ret) {
    char names[16384] = "";

    TRY(opencl_check(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, sizeof names, names, NULL),
                     "listing kernels"));
    text_printf(ret, ";%s;", names);
    return 0;
}

static bool is_listed(const char *names, const char *name) {
    char wanted[NAME_SIZE + 2];

    snprintf(wanted, sizeof wanted, ";%s;", name);
    return strstr(names, wanted);
}

/* Unless it is named, it is the one that has its port's name, or the only one. */
static int original_choose(Original *original, const char *names) {
    const char *name = json_string_value(json_object_get(original->described, "kernel"));
    int length = (int)strcspn(names + 1, ";");

    if (!name && original->port && is_listed(names, original->port->name))
        name = original->port->name;
    snprintf(original->name, NAME_SIZE, "%.*s", name ? NAME_SIZE - 1 : length,
             name ? name : names + 1);
    if (name ? is_listed(names, name) : length > 0 && !names[length + 2])
        return 0;
    if (length == 0)
        return fail(EINVAL, "it has no kernel that can be launched");
    return fail(EINVAL, "name one of its kernels, as in PATH:%.*s; it has %.*s", length, names + 1,
                (int)MIN(strlen(names) - 2, 500), names + 1);
}

static unsigned source_dimensions(const char *source) {
    unsigned dimensions = 1;

    for (const char *at = source; (at = strstr(at, "_id")); at++) {
        const char *digit = at + 3 + strspn(at + 3, " (");

        if (*digit == '1' || *digit == '2')
            dimensions = MAX(dimensions, (unsigned)(*digit - '0') + 1);
    }
    return dimensions;
}

/* One work-item for each point of the port's domain, in as many dimensions as the source uses. */
static void grid_guess(const Baseline *baseline, Original *original, const char *source) {
    const Workload *workload = baseline->plain.workload;
    const Kernel *port = original->port ? original->port : workload->kernels;
    Shape domain = plan_domain(&baseline->plain, (unsigned)(port - workload->kernels));
    KernelLaunch *launch = &original->launch;
    unsigned most = source_dimensions(source);
    size_t fixed[3] = {0};

    launch->global[0] = launch->global[1] = launch->global[2] = 1;
    for (unsigned axis = 0; axis < domain.rank; axis++) {
        if ((port->form == FORM_ROW && axis == AXIS_X) ||
            (port->form == FORM_COLUMN && axis == AXIS_Y))
            continue;
        launch->dimensions = MIN(launch->dimensions + 1, most);
        launch->global[launch->dimensions - 1] *= domain.extent[axis];
    }
    launch->dimensions = MAX(launch->dimensions, 1);
    clGetKernelWorkGroupInfo(original->kernel, NULL, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                             sizeof fixed, fixed, NULL);
    for (unsigned axis = 0; axis < 3; axis++)
        launch->local[axis] = fixed[axis];
}

static int extents_read(const Baseline *baseline, const Original *original, const char *key,
                        uint64_t ret[3]) {
    const json_t *list = json_object_get(original->described, key);
    size_t n = json_array_size(list);

    if (json_is_array(list) && (n < 1 || n > 3))
        return fail(EINVAL, "\"%s\" has 1 to 3 extents", key);
    for (size_t axis = 0; n > 0 && axis < 3; axis++) {
        ret[axis] = 1;
        if (axis < n)
            TRY(fail_within("in", key,
                            value_count(baseline, json_array_get(list, axis), &ret[axis])));
        if (ret[axis] == 0)
            return fail(EINVAL, "an extent of \"%s\" is 0", key);
    }
    return (int)n;
}

static int grid_read(const Baseline *baseline, Original *original) {
    KernelLaunch *launch = &original->launch;
    int dimensions = extents_read(baseline, original, "global", launch->global);

    TRY(dimensions);
    if (dimensions > 0)
        launch->dimensions = (unsigned)dimensions;
    TRY(extents_read(baseline, original, "local", launch->local));
    for (unsigned axis = 0; launch->local[0] && axis < launch->dimensions; axis++)
        launch->global[axis] = round_up(launch->global[axis], MAX(launch->local[axis], 1));
    return 0;
}

/* Of several sizes, the first with a buffer or image of exactly the first input's. */
static const RecordedCase *case_find(const Baseline *baseline, const char *name) {
    const Plan *plain = &baseline->plain;
    const RecordedCase *first = NULL;

    for (size_t c = 0; c < baseline->recording->n_cases; c++) {
        const RecordedCase *found = &baseline->recording->cases[c];

        if (found->n_snapshots == 0 || strcmp(found->name, name) != 0)
            continue;
        first = first ? first : found;
        for (unsigned i = 0; i < found->launch.argument_count; i++)
            if (argument_is_memory(&found->launch.arguments[i]) &&
                found->launch.arguments[i].size_bytes ==
                    plain->layouts[plain->workload->first_input].size_bytes)
                return found;
    }
    return first;
}

static int original_open(Baseline *baseline, Original *original, cl_program given,
                         const char *source) {
    CLEANUP(clReleaseProgram) cl_program recorded = NULL;
    cl_int status;

    if (baseline->recording) {
        const RecordedCase *found = case_find(baseline, original->name);

        TRY(program_open(baseline, baseline->recording->programs[found->program].source,
                         &recorded));
        original->recorded = found->snapshots[0];
        original->launch = original->recorded->launch;
    }
    original->kernel = clCreateKernel(recorded ? recorded : given, original->name, &status);
    TRY(opencl_check(status, "creating it"));
    if (source)
        grid_guess(baseline, original, source);
    TRY(grid_read(baseline, original));
    return original_bind_arguments(baseline, original);
}

static int recording_list_kernels(Baseline *baseline, const char *folder, Text *ret) {
    int result = recording_open(folder, &baseline->recording);

    TRY(result == -EBADMSG ? -EINVAL : result);
    if (!format_equal(&baseline->request->measured, &baseline->request->problem.format))
        return fail(E2BIG, "the recorded size needs more memory than tuning may use; raise the "
                           "memory budget, or name the kernel's source");
    text_printf(ret, ";");
    for (size_t i = 0; i < baseline->recording->n_cases && !ret->failed; i++) {
        const RecordedCase *found = &baseline->recording->cases[i];

        if (found->n_snapshots > 0 && !is_listed(ret->bytes, found->name))
            text_printf(ret, "%s;", found->name);
    }
    return 0;
}

int originals_open(Baseline *baseline, const json_t *json) {
    const Workload *workload = baseline->plain.workload;
    const json_t *launches = json_object_get(json, "launches");
    const char *text = json_string_value(json_object_get(json, "source"));
    CLEANUP(clReleaseProgram) cl_program program = NULL;
    CLEANUP(text_clear) Text names = {0};

    if (text) {
        json_auto_t *source = program_source_new(NULL);

        TRY(program_source_add_unit(source, text,
                                    json_string_value(json_object_get(json, "options"))));
        TRY(program_open(baseline, source, &program));
        TRY(program_list_kernels(program, &names));
    } else {
        TRY(recording_list_kernels(baseline, json_string_value(json_object_get(json, "recording")),
                                   &names));
    }
    if (names.failed)
        return fail_memory();

    bool only_one = strchr(names.bytes + 1, ';') == strrchr(names.bytes, ';');
    size_t n = json_array_size(launches) ? json_array_size(launches)
               : only_one                ? 1
                                         : workload->n_kernels;
    for (size_t i = 0; i < n; i++) {
        Original *original = &baseline->originals[baseline->n_originals++];

        original->described = json_array_get(launches, i);
        original->port = n == workload->n_kernels ? &workload->kernels[i] : NULL;
        TRY(original_choose(original, names.bytes));
        TRY(fail_within("kernel", original->name,
                        original_open(baseline, original, program, text)));
    }
    return 0;
}
