/* A plan as a Varlink Answer. */
#include "schema/plan/options.h"

/* The first kernel that touches an array, whose launch is shown with its layout. */
static const KernelRecipe *first_user(const Plan *plan, unsigned array) {
    for (unsigned k = 0; k < plan->workload->n_kernels; k++) {
        const Kernel *kernel = &plan->workload->kernels[k];

        for (unsigned i = 0; i < kernel->n_parameters; i++)
            if (parameter_is_array(&kernel->parameters[i]) && kernel->parameters[i].index == array)
                return &plan->recipe.kernels[k];
    }
    return NULL;
}

/* Arrays mostly share a format and a layout, and printing numbers is the slow part of a reply. */
typedef struct {
    const Layout *layout;
    const KernelRecipe *kernel;
    size_t start, size;
} Printed;

static bool is_printed(const Printed *last, const Layout *layout, const KernelRecipe *kernel) {
    return last->layout && last->kernel == kernel &&
           format_equal(&last->layout->format, &layout->format) &&
           last->layout->order_asked == layout->order_asked &&
           array_recipe_equal(&last->layout->recipe, &layout->recipe);
}

static void layout_print_again(Text *text, const Layout *layout, const KernelRecipe *kernel,
                               Printed *last) {
    size_t start = text->size;

    if (is_printed(last, layout, kernel))
        text_repeat(text, last->start, last->size);
    else
        layout_print(text, layout, kernel);
    *last = (Printed){layout, kernel, start, text->size - start};
}

/* A caller that only names the workload has no source or manifest to take these from. */
static void traits_print(Text *text, const WorkloadArray *array) {
    if (array_is_accumulator(array))
        text_append(text, ",\"accumulator\":true");
    if (array->border != BORDER_CLAMP)
        text_append(text, ",\"border\":\"", border_names.names[array->border], "\"");
    if (array->border != BORDER_CONSTANT)
        return;
    text_append(text, ",\"borderValue\":");
    text_add_json(text, json_real(array->border_value));
}

static void arrays_print(Text *text, const Plan *plan, Printed *last) {
    for (unsigned i = 0; i < plan->workload->n_arrays; i++) {
        text_append(text, i ? "," : "", "{\"name\":\"", plan->workload->arrays[i].name, "\",");
        format_print_fields(text, &plan->layouts[i].format);
        traits_print(text, &plan->workload->arrays[i]);
        text_append(text, ",\"layout\":");
        layout_print_again(text, &plan->layouts[i], first_user(plan, i), last);
        text_append(text, "}");
    }
}

static void kernel_print(Text *text, const Plan *plan, unsigned index, char **ret_options) {
    *ret_options = plan_build_options(plan, index);
    text->failed |= !*ret_options;
    text_append(text, "{\"name\":\"", plan->workload->kernels[index].name, "\",");
    launch_print_fields(text, &plan->recipe.kernels[index]);
    text_append(text, ",\"buildOptions\":\"", *ret_options ? *ret_options : "", "\"}");
}

void plan_print_fields(Text *text, const Plan *plan, unsigned omit) {
    const Workload *workload = plan->workload;
    CLEANUP(free) char *first_options = NULL;
    Printed last = {0};

    text_append(text, "\"recipe\":");
    recipe_print(text, &plan->recipe);
    text_append(text, ",\"arrays\":[");
    if (!(omit & OMIT_DERIVED))
        arrays_print(text, plan, &last);
    text_append(text, "],\"kernels\":[");
    for (unsigned i = 0; !(omit & OMIT_DERIVED) && i < workload->n_kernels; i++) {
        CLEANUP(free) char *options = NULL;

        text_add_separator(text, i);
        kernel_print(text, plan, i, i ? &options : &first_options);
    }
    text_append(text, "]");
    if (omit & OMIT_FIRST)
        return;
    text_append(text, ",\"buildOptions\":\"", first_options ? first_options : "", "\",\"layout\":");
    layout_print_again(text, &plan->layouts[workload->first_input],
                       workload->n_kernels ? &plan->recipe.kernels[0] : NULL, &last);
}

json_t *plan_to_json(const Plan *plan) {
    Text text = {0};

    text_append(&text, "{");
    plan_print_fields(&text, plan, 0);
    text_append(&text, "}");
    return text_take_json(&text);
}
