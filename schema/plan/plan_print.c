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

static void arrays_print(Text *text, const Plan *plan) {
    for (unsigned i = 0; i < plan->workload->n_arrays; i++) {
        text_add_separator(text, i);
        text_add(text, "{'name':'%s',", plan->workload->arrays[i].name);
        format_print_fields(text, &plan->layouts[i].format);
        text_add(text, ",'layout':");
        layout_print(text, &plan->layouts[i], first_user(plan, i));
        text_add(text, "}");
    }
}

static void kernel_print(Text *text, const Plan *plan, unsigned index, char **ret_options) {
    *ret_options = plan_build_options(plan, index);
    text->failed |= !*ret_options;
    text_add(text, "{'name':'%s',", plan->workload->kernels[index].name);
    launch_print_fields(text, &plan->recipe.kernels[index]);
    text_add(text, ",'buildOptions':'%s'}", *ret_options ? *ret_options : "");
}

void plan_print_fields(Text *text, const Plan *plan, unsigned omit) {
    const Workload *workload = plan->workload;
    CLEANUP(free) char *first_options = NULL;

    text_add(text, "'recipe':");
    recipe_print(text, &plan->recipe);
    text_add(text, ",'arrays':[");
    if (!(omit & OMIT_DERIVED))
        arrays_print(text, plan);
    text_add(text, "],'kernels':[");
    for (unsigned i = 0; !(omit & OMIT_DERIVED) && i < workload->n_kernels; i++) {
        CLEANUP(free) char *options = NULL;

        text_add_separator(text, i);
        kernel_print(text, plan, i, i ? &options : &first_options);
    }
    text_add(text, "]");
    if (omit & OMIT_FIRST)
        return;
    text_add(text, ",'buildOptions':'%s','layout':", first_options ? first_options : "");
    layout_print(text, &plan->layouts[workload->first_input],
                 workload->n_kernels ? &plan->recipe.kernels[0] : NULL);
}

json_t *plan_to_json(const Plan *plan) {
    Text text = {0};

    text_add(&text, "{");
    plan_print_fields(&text, plan, 0);
    text_add(&text, "}");
    return text_take_json(&text);
}
