/* Prepares a kernel for the steps, and finds which of them it allows. */
#include "tuner/rewrite/steps/draft.h"

#include <stdio.h>

typedef struct {
    Node *body;
    Variable *buffer;
} Trace;

static bool is_memory(const Type *type) {
    return type_is_buffer(type) || type->kind == TYPE_IMAGE;
}

static bool takes(const Type *type, const LaunchArgument *argument) {
    if (type->kind == TYPE_POINTER && !type_is_buffer(type))
        return argument->kind == ARGUMENT_LOCAL;
    if (type->kind == TYPE_POINTER)
        return argument->kind == ARGUMENT_BUFFER || argument->kind == ARGUMENT_NULL;
    if (type->kind == TYPE_IMAGE || type->kind == TYPE_SAMPLER)
        return argument->kind == (type->kind == TYPE_IMAGE ? ARGUMENT_IMAGE : ARGUMENT_SAMPLER);
    return argument->kind == ARGUMENT_SCALAR && argument->size_bytes == type->bytes;
}

static void launch_check(const Subject *subject) {
    const Variables *parameters = &subject->kernel.parameters;
    const KernelLaunch *launch = subject->launch;

    if (parameters->count > LAUNCH_MAX_ARGUMENTS)
        refuse("the kernel has more than %d arguments", LAUNCH_MAX_ARGUMENTS);
    if (launch && launch->argument_count != parameters->count)
        refuse("the kernel has %zu arguments, and the launch %u", parameters->count,
               launch->argument_count);
    for (unsigned i = 0; launch && i < parameters->count; i++)
        if (!takes(parameters->items[i]->type, &launch->arguments[i]))
            refuse("the launch gives `%s` a value of another kind or size",
                   parameters->items[i]->name);
}

/* A block runs the body many times, and each run must start from the arguments. */
static void parameters_protect(Kernel *kernel) {
    Node *body = BLOCK(NULL);

    tree_survey(kernel->body);
    EACH (parameter, kernel->parameters) {
        Variable *own = *parameter;
        if (!own->assignments && !own->addressed)
            continue;
        *parameter = variable_new(own->name, own->type);
        own->name = format("own_%s", own->name);
        block_add(body, node_declare(own, node_variable(*parameter)));
    }
    EACH (statement, kernel->body->kids)
        block_add(body, *statement);
    kernel->body->kids = body->kids;
}

static bool is_run_time(const Node *node, const void *unused) {
    (void)unused;
    return node->kind == NODE_CALL || (node->kind == NODE_VARIABLE && !node->variable->initial);
}

/* `restrict` holds only in the scope that is now gone. And a `const` whose value became known would
 * be folded earlier than it was, with other rounding. */
static Node *qualifiers_drop(Node *node, void *unused) {
    Variable *variable = node->variable;

    (void)unused;
    if (node->kind != NODE_DECLARE ||
        (variable->initial && !tree_find(variable->initial, is_run_time, NULL)))
        return node;
    variable->initial = NULL;
    variable->type = type_qualified(
        variable->type, &(Type){.is_volatile = type_innermost(variable->type)->is_volatile});
    return node;
}

static void trace_run(void *context) {
    Trace *trace = context;

    trace->body = tree_copy(trace->body);
    buffer_trace(trace->body, trace->buffer);
}

static Permission argument_trace(Kernel *kernel, Variable *parameter) {
    if (parameter->type->kind == TYPE_IMAGE)
        return image_trace(kernel->body, parameter);
    tree_survey(kernel->body);
    Trace *trace = NEW(Trace, kernel->body, parameter);
    Permission traced = attempt(trace_run, trace);
    if (traced.allowed)
        kernel->body = trace->body;
    return traced;
}

/* The widest number in a type, and whether all its numbers are floating-point of that width. */
static unsigned numbers_find(const Type *type, unsigned *floating_bytes) {
    unsigned widest = 0;

    if (type->kind == TYPE_VECTOR || type->kind == TYPE_ARRAY)
        return numbers_find(type->element, floating_bytes);
    if (!type->record) {
        *floating_bytes |= type->kind == TYPE_FLOAT ? type->bytes : 1;
        return type->bytes;
    }
    EACH (field, type->record->fields)
        widest = MAX(numbers_find(field->type, floating_bytes), widest);
    return widest;
}

static void accesses_measure(const Node *node, const Variable *buffer, ArgumentAnalysis *ret,
                             unsigned *floating_bytes) {
    if (node->kind == NODE_ACCESS && node->variable == buffer) {
        unsigned widest = numbers_find(node->type, floating_bytes);
        ret->unit_bytes = MAX(ret->unit_bytes, widest);
        ret->access_bytes =
            MAX(ret->access_bytes, node->type->record ? widest : access_bytes(node));
    }
    EACH (kid, node->kids)
        accesses_measure(*kid, buffer, ret, floating_bytes);
}

static void memory_measure(const Subject *subject, unsigned i, ArgumentAnalysis *ret) {
    const Variable *parameter = subject->kernel.parameters.items[i];
    unsigned floating_bytes = 0;

    if (parameter->type->kind == TYPE_IMAGE) {
        if (subject->launch)
            image_measure(&subject->launch->arguments[i].image, ret);
        return;
    }
    ret->element_bytes = MIN(parameter->type->element->bytes, INT32_MAX);
    accesses_measure(subject->kernel.body, parameter, ret, &floating_bytes);
    if (!ret->unit_bytes)
        ret->access_bytes = ret->unit_bytes =
            numbers_find(parameter->type->element, &floating_bytes);
    ret->floating = floating_bytes > 1 && floating_bytes == ret->unit_bytes;
}

static bool is_local(const Node *node, const void *unused) {
    (void)unused;
    if (node->kind != NODE_VARIABLE)
        return false;
    const Type *type = node->variable->type;
    return type_innermost(type->kind == TYPE_POINTER ? type->element : type)->space == SPACE_LOCAL;
}

static void arguments_analyse(Subject *subject) {
    const Kernel *kernel = &subject->kernel;
    uint64_t read, written, steering = steering_arguments(kernel->body, kernel->parameters);

    accesses_classify(kernel->body, kernel->parameters, &read, &written);
    for (unsigned i = 0; i < kernel->parameters.count; i++) {
        ArgumentAnalysis *argument = &subject->analysis.arguments[i];
        const Variable *parameter = kernel->parameters.items[i];
        bool lost = !argument->traced.allowed;

        snprintf(argument->name, sizeof argument->name, "%s", parameter->name);
        argument->integer = may_be_constant(parameter->type);
        if (!is_memory(parameter->type))
            continue;
        argument->read = lost || read & bit(i);
        argument->written = lost || written & bit(i);
        argument->steers = lost || steering & bit(i);
        memory_measure(subject, i, argument);
        argument->layout = layout_permission(subject, i);
        argument->storage = storage_permission(subject, i);
    }
}

/* Allowed if any argument allows it, and otherwise for the reason of the first that might have. */
static Permission any_argument(const Subject *subject, bool storage) {
    Permission first = denied("the kernel has no %s", storage ? "buffer or image" : "buffer");

    for (size_t i = subject->kernel.parameters.count; i-- > 0;) {
        const ArgumentAnalysis *argument = &subject->analysis.arguments[i];
        const Type *type = subject->kernel.parameters.items[i]->type;
        if (!first.allowed && (storage ? is_memory(type) : type_is_buffer(type)))
            first = storage ? argument->storage : argument->layout;
    }
    return first;
}

void subject_analyse(Subject *subject) {
    KernelAnalysis *analysis = &subject->analysis;
    Kernel *kernel = &subject->kernel;

    launch_check(subject);
    inline_helpers(kernel->body);
    parameters_protect(kernel);
    tree_map(kernel->body, qualifiers_drop, NULL);
    exits_restructure(kernel->body);
    analysis->argument_count = kernel->parameters.count;
    for (unsigned i = 0; i < analysis->argument_count; i++)
        if (is_memory(kernel->parameters.items[i]->type))
            analysis->arguments[i].traced = argument_trace(kernel, kernel->parameters.items[i]);

    analysis->barriers = tree_find_call(kernel->body, CALL_BARRIER);
    analysis->atomics = tree_find_call(kernel->body, CALL_ATOMIC);
    analysis->prints = tree_find_call(kernel->body, CALL_PRINTS);
    analysis->local_memory = tree_find(kernel->body, is_local, NULL);
    arguments_analyse(subject);
    analysis->restricted = restrict_permission(subject);
    analysis->steps[REWRITE_WORK_GROUP] = analysis->steps[REWRITE_BLOCK] =
        group_permission(subject);
    analysis->whole_groups = may_take_whole_groups(subject);
    analysis->steps[REWRITE_FACTS] = ALLOWED;
    analysis->steps[REWRITE_PITCH] = analysis->steps[REWRITE_PLANAR] = any_argument(subject, false);
    analysis->steps[REWRITE_STORAGE] = any_argument(subject, true);
    walks_analyse(subject);
}
