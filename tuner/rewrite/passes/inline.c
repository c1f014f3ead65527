/* A call's body goes before the statement that holds the call. Floating-point expressions are never
 * cut anywhere else, since a compiler fuses a product into a sum only within one. */
#include "tuner/rewrite/passes/passes.h"

#define MAX_NODES 300000

static size_t copied_nodes;

static Node *block_inline(Node *block);
static Node *calls_hoist(Node *node, Node *out);

static bool is_inlined_call(const Node *node, const void *unused) {
    (void)unused;
    return node->function && node->function->inlined;
}

static bool has_calls(const Node *node) {
    return tree_find(node, is_inlined_call, NULL);
}

/* These mean the same wherever the body mentions them. */
static bool can_substitute(const Variable *parameter, Node *argument) {
    if (parameter->type->kind == TYPE_IMAGE || parameter->type->kind == TYPE_SAMPLER)
        return true;
    if (parameter->assignments || parameter->addressed)
        return false;
    if (argument->kind == NODE_ADDRESS)
        return KID(argument, 0)->kind == NODE_VARIABLE;
    const Node *pointer = node_without_casts(argument);
    return pointer->kind == NODE_VARIABLE && type_is_buffer(pointer->type) &&
           !pointer->variable->addressed && !pointer->type->is_volatile;
}

static Node *undo_address(Node *node, void *unused) {
    (void)unused;
    return node->kind == NODE_TARGET && KID(node, 0)->kind == NODE_ADDRESS ? KID(KID(node, 0), 0)
                                                                           : node;
}

static Node *call_inline(Node *call, Node *out) {
    const Function *function = call->function;
    Node *result = node_number(type_int, 0);

    copied_nodes += tree_size(function->body);
    if (copied_nodes > MAX_NODES)
        refuse("the helpers that are called at %s make too much code", place_text(call->place));
    if (call->kids.count != function->parameters.count)
        refuse("the call at %s has the wrong number of arguments", place_text(call->place));
    loops_restructure(function->body);
    tree_survey(function->body);
    for (size_t i = 0; i < call->kids.count; i++) {
        Variable *parameter = function->parameters.items[i];
        if (can_substitute(parameter, KID(call, i))) {
            parameter->replacement = parameter->type->kind == TYPE_POINTER
                                         ? node_cast(parameter->type, KID(call, i))
                                         : KID(call, i);
            continue;
        }
        /* A parameter's `restrict` holds only during the call. */
        Variable *local = variable_new(
            parameter->name,
            type_qualified(parameter->type, &(Type){.is_volatile = parameter->type->is_volatile}));
        block_add(out, node_declare(local, KID(call, i)));
        parameter->replacement = node_variable(local);
    }
    if (function->returned) {
        Variable *returned = variable_new(function->returned->name, function->result);
        block_add(out, node_declare(returned, NULL));
        function->returned->replacement = result = node_variable(returned);
    }
    Node *body = tree_map(tree_copy(function->body), undo_address, NULL);
    exits_restructure(body);
    block_add(out, block_inline(body));
    return result;
}

static Node *truth_of(Node *node) {
    return NODE(NODE_UNARY, type_int, "!", NODE(NODE_UNARY, type_int, "!", node));
}

/* a && f(), a || f() and a ? f() : g() become branches. */
static Node *conditional_hoist(Node *node, Node *out) {
    Node *test = calls_hoist(KID(node, 0), out), *arms[] = {BLOCK(NULL), BLOCK(NULL)};
    Variable *result =
        node->type->kind == TYPE_VOID ? NULL : variable_new("chosen", type_plain(node->type));

    for (unsigned i = 0; i < 2; i++) {
        bool decided = node->kind == NODE_BINARY && equal(node->text, "&&") == (i == 1);
        Node *value = decided
                          ? node_number(type_int, i == 0)
                          : calls_hoist(KID(node, node->kind == NODE_CHOICE ? i + 1 : 1), arms[i]);
        if (node->kind == NODE_BINARY && !decided)
            value = truth_of(value);
        block_add(arms[i], result ? node_assign(node_variable(result), value) : value);
    }
    if (result)
        block_add(out, node_declare(result, NULL));
    block_add(out, node_if(test, arms[0], arms[1]));
    return result ? node_variable(result) : node_number(type_int, 0);
}

static bool is_lazy(const Node *node) {
    return (node->kind == NODE_CHOICE || node_is(node, NODE_BINARY, "&& ||")) &&
           KID(node, 0)->type->kind != TYPE_VECTOR;
}

/* Whether `earlier`, which compilers evaluate first, could tell that `moved` now runs before it. */
static bool order_matters(const Node *earlier, const Node *moved, size_t from) {
    for (size_t i = from; i < moved->kids.count; i++) {
        Variables assigned = {0};
        tree_assigned(KID(moved, i), &assigned);
        EACH (variable, assigned)
            if (tree_find_use(earlier, *variable))
                return true;
        if (tree_writes_memory(earlier) && tree_reads_memory(KID(moved, i)))
            return true;
        if (tree_reads_memory(earlier) && tree_writes_memory(KID(moved, i)))
            return true;
    }
    return false;
}

static Node *calls_hoist(Node *node, Node *out) {
    if (!has_calls(node))
        return node;
    if (is_lazy(node) && (has_calls(KID(node, 1)) || has_calls(KID(node, node->kids.count - 1))))
        return conditional_hoist(node, out);
    if (node_is(node, NODE_BINARY, ",")) {
        block_add(out, calls_hoist(KID(node, 0), out));
        return calls_hoist(KID(node, 1), out);
    }
    /* The right side of an assignment is evaluated first. */
    bool backwards = node->kind == NODE_ASSIGN;
    for (size_t i = 0; i < node->kids.count; i++) {
        size_t from = out->kids.count;
        Node **kid = &KID(node, backwards ? 1 - i : i);
        *kid = calls_hoist(*kid, out);
        for (size_t k = 0; k < i && from < out->kids.count; k++)
            if (order_matters(KID(node, backwards ? 1 - k : k), out, from))
                refuse("the result at %s depends on the order of evaluation",
                       place_text(node->place));
    }
    return is_inlined_call(node, NULL) ? call_inline(node, out) : node;
}

static size_t use_count(const Node *node, const Variable *variable) {
    size_t count = node->variable == variable;

    EACH (kid, node->kids)
        count += use_count(*kid, variable);
    return count;
}

static void steps_extract(Node **slot, const Node *statement, Node *before, Node *after) {
    Node *node = *slot;
    Variable *variable = node->kind == NODE_STEP ? KID(node, 0)->variable : NULL;

    if (variable && node != statement && !variable->addressed &&
        use_count(statement, variable) == 1) {
        block_add(node->postfix ? after : before, node);
        *slot = tree_copy(KID(node, 0));
    } else if (!is_lazy(node)) {
        EACH (kid, node->kids)
            steps_extract(kid, statement, before, after);
    }
}

/* while (f()) ... becomes while (1) { if (!f()) break; ... }. */
static void loop_inline(Node *loop) {
    bool late_test = loop->kind == NODE_DO && has_calls(KID(loop, 0));
    bool late_steps = loop->kind == NODE_LOOP && has_calls(KID(loop, 2));

    if (late_steps) {
        block_add(KID(loop, 1), KID(loop, 2));
        KID(loop, 2) = BLOCK(NULL);
    }
    if (has_calls(KID(loop, 0))) {
        Node *test = node_if(NODE(NODE_UNARY, type_int, "!", KID(loop, 0)),
                             NODE(NODE_BREAK, NULL, NULL, NULL), NULL);
        KID(loop, 1) = late_test ? BLOCK(KID(loop, 1), test) : BLOCK(test, KID(loop, 1));
        KID(loop, 0) = node_number(type_int, 1);
    }
}

static Node *block_inline(Node *block) {
    Nodes statements = block->kids;

    block->kids = (Nodes){0};
    EACH (each, statements) {
        Node *node = *each, *after = BLOCK(NULL);
        if (node->kind == NODE_LOOP || node->kind == NODE_DO) {
            loop_inline(node);
            block_inline(KID(node, 1));
        } else if (node->kind == NODE_BLOCK) {
            block_inline(node);
        } else if (node->kind < NODE_BLOCK || node->kind == NODE_DECLARE) {
            steps_extract(&node, node, block, after);
            node = calls_hoist(node, block);
        } else {
            EACH (kid, node->kids)
                *kid = (*kid)->kind == NODE_BLOCK ? block_inline(*kid) : calls_hoist(*kid, block);
        }
        block_add(block, node);
        block_add(block, after);
    }
    return block;
}

void inline_helpers(Node *body) {
    loops_restructure(body);
    tree_survey(body);
    block_inline(body);
}
