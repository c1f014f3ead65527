/* What each parameter of an original kernel is given: what the description says, or else what the
 * recording holds, or else what its name or its place suggests. */
#include "client/library/opencl/image_formats.h"
#include "tuner/baseline/originals.h"

#include <string.h>

#define NO_ARRAY (-1)

typedef struct {
    char name[NAME_SIZE], type[NAME_SIZE];
    ArgumentKind kind;
    bool read_only;
    json_t *described; /* or NULL */
    int array;
} Slot;

static int slot_read(const Original *original, unsigned index, Slot *ret) {
    cl_kernel_arg_address_qualifier space;
    cl_kernel_arg_access_qualifier access;
    cl_kernel_arg_type_qualifier qualifiers;
    const struct {
        cl_kernel_arg_info key;
        size_t size;
        void *value;
    } facts[] = {{CL_KERNEL_ARG_NAME, NAME_SIZE, ret->name},
                 {CL_KERNEL_ARG_TYPE_NAME, NAME_SIZE, ret->type},
                 {CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space},
                 {CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access, &access},
                 {CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers, &qualifiers}};

    for (size_t i = 0; i < COUNT_OF(facts); i++)
        TRY(opencl_check(clGetKernelArgInfo(original->kernel, index, facts[i].key, facts[i].size,
                                            facts[i].value, NULL),
                         "asking about a parameter"));
    /* PoCL renames what has a built-in's name, such as `step`. */
    if (strncmp(ret->name, "_cl_", 4) == 0)
        memmove(ret->name, ret->name + 4, NAME_SIZE - 4);
    ret->kind = original->recorded                        ? original->launch.arguments[index].kind
                : strstr(ret->type, "image") == ret->type ? ARGUMENT_IMAGE
                : strcmp(ret->type, "sampler_t") == 0     ? ARGUMENT_SAMPLER
                : space == CL_KERNEL_ARG_ADDRESS_LOCAL    ? ARGUMENT_LOCAL
                : space == CL_KERNEL_ARG_ADDRESS_PRIVATE  ? ARGUMENT_SCALAR
                                                          : ARGUMENT_BUFFER;
    ret->read_only = space == CL_KERNEL_ARG_ADDRESS_CONSTANT ||
                     access == CL_KERNEL_ARG_ACCESS_READ_ONLY ||
                     qualifiers & CL_KERNEL_ARG_TYPE_CONST;
    ret->described = json_object_get(json_object_get(original->described, "arguments"), ret->name);
    ret->array = NO_ARRAY;
    return 0;
}

static bool slot_is_memory(const Slot *slot) {
    return slot->kind == ARGUMENT_BUFFER || slot->kind == ARGUMENT_IMAGE;
}

static int slot_name_array(const Workload *workload, Slot *slot) {
    const char *name = json_string_value(slot->described);

    if (json_is_object(slot->described)) {
        TRY(fields_known(slot->described,
                         (const char *const[]){"array", "order", "strideBytes", "offsetBytes",
                                               "normalized", "bytes", "type", "value", NULL}));
        TRY(field_string(slot->described, "array", OPTIONAL, &name));
    }
    if (!slot_is_memory(slot) || json_is_array(slot->described) ||
        json_object_get(slot->described, "bytes") || json_object_get(slot->described, "value"))
        return 0;
    int found = workload_find_array(workload, name ? name : slot->name);
    slot->array = MAX(found, NO_ARRAY);
    return name ? found : 0;
}

static bool slot_is_open(const Baseline *baseline, const Slot *slot) {
    return slot_is_memory(slot) && slot->array == NO_ARRAY && !json_is_array(slot->described) &&
           !json_object_get(slot->described, "bytes") &&
           !json_object_get(slot->described, "value") &&
           !json_object_get(json_object_get(baseline->manifest, "scalars"), slot->name);
}

/* The port's arrays that no name matched go to the open slots in order: what it only reads first
 * to slots that are const, and then the rest. */
static void slots_place_arrays(const Baseline *baseline, const Original *original, Slot *slots,
                               unsigned n) {
    for (unsigned round = 0; original->port && round < 2; round++)
        for (unsigned p = 0; p < original->port->n_parameters; p++) {
            const Parameter *parameter = &original->port->parameters[p];
            bool written = parameter_is_written(parameter), placed = !parameter_is_array(parameter);

            for (unsigned i = 0; i < n; i++)
                placed |= slots[i].array == (int)parameter->index;
            for (unsigned i = 0; !placed && i < n; i++) {
                uint64_t size = original->launch.arguments[i].size_bytes;
                bool suits =
                    round == 0 ? !written && slots[i].read_only : !written || !slots[i].read_only;

                placed = suits && slot_is_open(baseline, &slots[i]) &&
                         (!original->recorded ||
                          size >= baseline->plain.layouts[parameter->index].size_bytes);
                if (placed)
                    slots[i].array = (int)parameter->index;
            }
        }
}

/* "float4*" is 4 floats. */
static int slot_element(const Slot *slot, ElementType *ret, unsigned *ret_lanes) {
    const char *type = slot->type;
    char word[NAME_SIZE];

    TRY(field_string(json_is_object(slot->described) ? slot->described : NULL, "type", OPTIONAL,
                     &type));
    size_t length = strcspn(type, "0123456789*");
    snprintf(word, sizeof word, "%.*s", (int)length, type);
    int found = type_find(word);
    if (found < 0)
        return fail(EINVAL, "the type %s is not known; write {\"type\": \"float\", \"value\": ...}",
                    type);
    *ret = found;
    *ret_lanes = MAX((unsigned)strtoul(type + length, NULL, 10), 1);
    return 0;
}

static int slot_encode(const Baseline *baseline, const Slot *slot, void **ret, size_t *ret_size) {
    const json_t *given = json_is_object(slot->described)
                              ? json_object_get(slot->described, "value")
                              : slot->described;
    json_auto_t *suggested = given ? NULL : value_by_name(baseline, slot->name);
    ElementType type;
    unsigned lanes;

    if (!given && (!suggested || (slot->kind != ARGUMENT_SCALAR && !json_is_array(suggested))))
        return fail(EINVAL,
                    "nothing says what to pass; add \"arguments\": {\"%s\": %s} to the baseline's "
                    "description",
                    slot->name, slot->kind == ARGUMENT_SCALAR ? "NUMBER" : "\"ARRAY\"");
    TRY(slot_element(slot, &type, &lanes));
    TRY(value_encode(baseline, given ? given : suggested, type, ret, ret_size));
    if (slot->kind == ARGUMENT_SCALAR && lanes > 1 && *ret_size != (size_t)lanes * type_bytes(type))
        return fail(EINVAL, "it takes %u numbers", lanes);
    if (slot->kind == ARGUMENT_SCALAR && *ret_size > LAUNCH_MAX_SCALAR_BYTES)
        return fail(E2BIG, "it has more than %d bytes", LAUNCH_MAX_SCALAR_BYTES);
    return slot->kind == ARGUMENT_SCALAR && lanes == 3 ? (int)type_bytes(type) : 0;
}

static int scalar_bind(const Baseline *baseline, const Slot *slot, LaunchArgument *argument) {
    CLEANUP(free) void *bytes = NULL;
    size_t size;
    int padding = slot_encode(baseline, slot, &bytes, &size);

    TRY(padding);
    memcpy(argument->value, bytes, size);
    argument->size_bytes = size + (size_t)padding;
    return 0;
}

static int image_describe(const Format *format, const Slot *slot, LaunchArgument *argument) {
    static const uint32_t kinds[] = {
        [1] = CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE3D, 0};
    const uint64_t *extent = format->shape.extent;
    bool normalized = false;

    TRY(field_bool(json_is_object(slot->described) ? slot->described : NULL, "normalized", OPTIONAL,
                   &normalized));
    argument->size_bytes = format_packed_bytes(format);
    argument->image = (ImageDescription){kinds[format->shape.rank],
                                         image_channel_order(format->channels),
                                         image_channel_type(format->type, normalized),
                                         format->channels * type_bytes(format->type),
                                         {extent[0], extent[1], extent[2]}};
    if (!argument->image.type || !argument->image.channel_order || !argument->image.channel_type)
        return fail(EINVAL, "no image holds %uD %sx%u", format->shape.rank,
                    type_names.names[format->type], format->channels);
    return 0;
}

static int memory_bind(Baseline *baseline, Original *original, unsigned index, const Slot *slot) {
    LaunchArgument *argument = &original->launch.arguments[index];
    const json_t *details = json_is_object(slot->described) ? slot->described : NULL;
    cl_mem *handle = (cl_mem *)&original->handles[index];
    CLEANUP(free) void *contents = NULL;
    char name[NAME_SIZE];
    size_t size;

    if (slot->array != NO_ARRAY) {
        if (slot->kind == ARGUMENT_IMAGE && !original->recorded)
            TRY(image_describe(&baseline->plain.layouts[slot->array].format, slot, argument));
        return mirror_open(baseline, (unsigned)slot->array, details, argument, handle);
    }
    if (original->recorded) {
        contents = malloc(argument->size_bytes);
        if (!contents)
            return fail_memory();
        TRY(recording_read_blob(baseline->recording, &original->recorded->contents[index],
                                contents));
        snprintf(name, sizeof name, "%u", original->recorded->memory[index]);
        return extra_open(baseline, name, argument, contents, handle);
    }
    if (slot->kind == ARGUMENT_IMAGE)
        return fail(EINVAL,
                    "an image must be one of the workload's arrays; name it in \"arguments\"");
    if (json_object_get(details, "bytes")) {
        TRY(value_count(baseline, json_object_get(details, "bytes"), &argument->size_bytes));
    } else {
        TRY(slot_encode(baseline, slot, &contents, &size));
        argument->size_bytes = size;
    }
    return extra_open(baseline, slot->name, argument, contents, handle);
}

static int slot_bind(Baseline *baseline, Original *original, unsigned index, const Slot *slot) {
    LaunchArgument *argument = &original->launch.arguments[index];
    const json_t *bytes = json_object_get(slot->described, "bytes");
    cl_int status;

    argument->kind = slot->kind;
    if (slot_is_memory(slot))
        return memory_bind(baseline, original, index, slot);
    if (slot->kind == ARGUMENT_SAMPLER) {
        if (!original->recorded)
            argument->sampler =
                (SamplerDescription){false, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST};
        original->handles[index] =
            clCreateSampler(baseline->session->context, argument->sampler.normalized,
                            argument->sampler.addressing, argument->sampler.filter, &status);
        return opencl_check(status, "creating a sampler");
    }
    if (original->recorded && !slot->described)
        return 0;
    if (slot->kind == ARGUMENT_SCALAR)
        return scalar_bind(baseline, slot, argument);
    if (!bytes)
        return fail(EINVAL,
                    "add \"arguments\": {\"%s\": {\"bytes\": SIZE}} to the baseline's description",
                    slot->name);
    return value_count(baseline, bytes, &argument->size_bytes);
}

int original_bind_arguments(Baseline *baseline, Original *original) {
    Slot slots[LAUNCH_MAX_ARGUMENTS] = {0};
    const char *name;
    json_t *value;
    cl_uint n;

    TRY(opencl_check(clGetKernelInfo(original->kernel, CL_KERNEL_NUM_ARGS, sizeof n, &n, NULL),
                     "counting parameters"));
    if (n > LAUNCH_MAX_ARGUMENTS)
        return fail(E2BIG, "it has more than %d parameters", LAUNCH_MAX_ARGUMENTS);
    original->launch.argument_count = n;
    for (unsigned i = 0; i < n; i++) {
        TRY(slot_read(original, i, &slots[i]));
        TRY(fail_within("parameter", slots[i].name,
                        slot_name_array(baseline->plain.workload, &slots[i])));
    }
    json_object_foreach (json_object_get(original->described, "arguments"), name, value) {
        unsigned i = 0;

        while (i < n && strcmp(slots[i].name, name) != 0)
            i++;
        if (i == n)
            return fail(EINVAL, "it has no parameter named \"%.64s\"", name);
    }
    slots_place_arrays(baseline, original, slots, n);
    for (unsigned i = 0; i < n; i++)
        TRY(fail_within("parameter", slots[i].name, slot_bind(baseline, original, i, &slots[i])));
    return 0;
}
