/* The comment that tells a person how to launch a kernel without the library. */
#include "client/generate/call.h"
#include "client/generate/printer.h"

static void indexes_add(Text *text, const KernelCall *call, const CallArgument *argument) {
    const size_t count = argument->size / (call->wide ? 8 : 4);

    text_printf(text, "%s%zu {", call->wide ? "long" : "int", count);
    for (size_t i = 0; i < count; i++)
        text_printf(text, "%s%lld", i ? ", " : "",
                    call->wide ? (long long)argument->indexes.wide[i]
                               : argument->indexes.narrow[i]);
    text_printf(text, "}");
}

static void buffer_add(Text *text, const WorkloadArray *array, const Layout *layout) {
    AxisNames names[N_AXES] = {0};

    for (unsigned axis = 0; axis < layout->format.shape.rank; axis++)
        names[axis].index = axis_names[axis];
    names[CHANNEL_AXIS].index = layout->format.channels > 1 ? "c" : NULL;
    text_printf(text, "a buffer of %llu bytes", LLU(layout->size_bytes));
    if (array->total)
        text_printf(text, ", each element filled with the bits 0x%llx before each launch",
                    LLU(reduction_identity(array->reduction, layout->format.type)));
    text_printf(text, "\n *        %s[", array->name);
    index_map_print(text, &layout->map, names);
    text_printf(text, "]");
}

static void array_add(Text *text, const Plan *plan, const CallArgument *argument) {
    const WorkloadArray *array = &plan->workload->arrays[argument->index];
    const Layout *layout = &plan->layouts[argument->index];
    char shape[SHAPE_TEXT_SIZE];

    text_printf(text, "%s, %sx%u %s: ", array->name, type_names.names[layout->format.type],
                layout->format.channels, shape_format(&layout->format.shape, shape));
    if (argument->kind == CALL_BUFFER)
        buffer_add(text, array, layout);
    if (argument->kind == CALL_BUFFER && layout->recipe.storage == STORAGE_BUFFER)
        return;
    text_printf(text, "%s%s of %llux%llu texels, CL_%.*s, CL_UNSIGNED_INT%u, in order %s",
                argument->kind == CALL_BUFFER ? "\n *        which holds the bytes of an " : "an ",
                storage_names.names[layout->recipe.storage], LLU(layout->image.width_texels),
                LLU(layout->image.height_texels), (int)layout->image.components, "RGBA",
                8 * type_bytes(layout->format.type), order_names.names[layout->recipe.order]);
}

void usage_print(Text *text, const Plan *plan, unsigned kernel, const char *name) {
    char declaration[SCALAR_TEXT_SIZE];
    KernelCall call;

    kernel_call_make(plan, kernel, &call);
    text_printf(text,
                " *\n * Launch %s with global size {%zu, %zu, %zu} and local size {%zu, %zu, %zu}. "
                "Its arguments:\n",
                name, call.global[0], call.global[1], call.global[2], call.local[0], call.local[1],
                call.local[2]);
    for (unsigned i = 0; i < call.n_arguments; i++) {
        const CallArgument *argument = &call.arguments[i];
        const Scalar *scalar = &plan->workload->scalars[argument->index];

        text_printf(text, " *   %2u   ", i);
        if (argument->kind == CALL_INDEXES)
            indexes_add(text, &call, argument);
        else if (argument->kind == CALL_LOCAL)
            text_printf(text, "local memory of %zu bytes", argument->size);
        else if (argument->kind == CALL_SCALAR)
            text_printf(text, "%s", scalar_declare(scalar, scalar->name, declaration));
        else
            array_add(text, plan, argument);
        text_printf(text, "\n");
    }
}
