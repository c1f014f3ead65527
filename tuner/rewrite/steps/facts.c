/* The facts step: what a launch knows and the compiler did not. */
#include "tuner/rewrite/steps/draft.h"

bool may_be_constant(const Type *type) {
    return type_lane(type)->kind == TYPE_INTEGER;
}

static Node *value_read(const Type *type, const unsigned char *bytes) {
    uint64_t bits = 0;

    if (type->kind == TYPE_VECTOR) {
        Node *vector = NODE(NODE_VECTOR, type_plain(type), NULL, NULL);
        for (unsigned i = 0; i < type->count; i++)
            APPEND(vector->kids, value_read(type->element, bytes + i * type->element->bytes));
        return vector;
    }
    memcpy(&bits, bytes, type->bytes);
    return node_fact(type, type_wrap(type, bits));
}

/* A buffer's size is as much a fact as the grid's. */
static Node *null_test_answer(Node *node, void *context) {
    Draft *draft = context;

    if (node->kind != NODE_CAST || !type_is_bool(node->type) || !type_is_buffer(KID(node, 0)->type))
        return node;
    unsigned i = parameter_index(draft->kernel.parameters, KID(node, 0)->variable);
    if (i == draft->kernel.parameters.count ||
        (!draft->recipe->fixed_grid && draft->recipe->layouts[i].kind == LAYOUT_PLAIN))
        return node;
    draft->variant.same_arguments |= bit(i);
    return node_number(type_bool, draft->launch->arguments[i].kind != ARGUMENT_NULL);
}

/* Through variables, so that the simplifier alone decides where a number is written. */
void constants_apply(Draft *draft) {
    Node *body = BLOCK(NULL);

    for (unsigned i = 0; i < LAUNCH_MAX_ARGUMENTS; i++) {
        if (!(draft->recipe->constants & bit(i)))
            continue;
        if (i >= draft->kernel.parameters.count || !draft->analysis->arguments[i].integer)
            refuse("argument %u is not an integer", i);
        Variable *parameter = draft->kernel.parameters.items[i];
        draft->kernel.parameters.items[i] = variable_new(parameter->name, parameter->type);
        parameter->name = format("known_%s", parameter->name);
        parameter->type = type_plain(parameter->type);
        block_add(body, node_declare(parameter, value_read(parameter->type,
                                                           draft->launch->arguments[i].value)));
        draft->variant.same_arguments |= bit(i);
    }
    EACH (statement, draft->kernel.body->kids)
        block_add(body, *statement);
    draft->kernel.body->kids = body->kids;
    tree_map(draft->kernel.body, null_test_answer, draft);
}

static bool orders_global_memory(const Node *node, const void *unused) {
    (void)unused;
    if (node_is_builtin(node, "barrier"))
        return !node_is(node_without_casts(KID(node, 0)), NODE_TEXT, "CLK_LOCAL_MEM_FENCE");
    return node->kind == NODE_CALL && node->call >= CALL_FENCE;
}

/* A compiler may move a restrict pointer's accesses across a barrier, so memory through which
 * work-items could talk does not get one. */
static Permission may_be_restrict(const Kernel *kernel, const KernelLaunch *launch,
                                  const KernelAnalysis *analysis, unsigned i) {
    const ArgumentAnalysis *array = &analysis->arguments[i];
    const Node *found = tree_find_sync(kernel->body);

    if (launch && kernel_launch_is_aliased(launch, i))
        return denied("`%s` shares memory with another argument", array->name);
    if (!array->traced.allowed)
        return array->traced;
    /* What is only stored cannot be talked through, and a local fence gives its stores no order. */
    bool unordered = !array->read && !tree_find(kernel->body, orders_global_memory, NULL) &&
                     found && found->call == CALL_BARRIER;
    if (array->written && found && !unordered)
        return denied("work-items may talk through `%s`, since they synchronise at %s", array->name,
                      place_text(found->place));
    return ALLOWED;
}

Permission restrict_permission(const Subject *subject) {
    Permission first = denied("the kernel has no buffer");

    for (size_t i = subject->kernel.parameters.count; i-- > 0 && !first.allowed;)
        if (type_is_buffer(subject->kernel.parameters.items[i]->type))
            first = may_be_restrict(&subject->kernel, subject->launch, &subject->analysis, i);
    return first;
}

/* An image that became a buffer takes it in any case: nothing else can reach that copy. */
void restrict_apply(Draft *draft) {
    for (unsigned i = 0; i < draft->kernel.parameters.count; i++) {
        Variable *parameter = draft->kernel.parameters.items[i];
        bool wanted = draft->recipe->restricted || draft->recipe->layouts[i].kind == LAYOUT_BUFFER;
        if (!wanted || !type_is_buffer(parameter->type) ||
            !may_be_restrict(&draft->kernel, draft->launch, draft->analysis, i).allowed)
            continue;
        parameter->type = type_qualified(parameter->type, &(Type){.is_restrict = true});
        draft->variant.unaliased |= bit(i);
    }
}
