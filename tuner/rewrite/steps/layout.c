/* Pitch, transposition and planes, which are all one map from rows and columns to places, and a
 * buffer read as an image. Any offset is mapped rightly, by division if need be. Where its form
 * shows the row and the column, no division is left. */
#include "tuner/rewrite/steps/draft.h"

static bool has_unruly_offset(const Node *node, const void *buffer) {
    return node->kind == NODE_ACCESS && node->variable == buffer && tree_has_effects(KID(node, 0));
}

Permission layout_permission(const Subject *subject, unsigned argument) {
    const ArgumentAnalysis *array = &subject->analysis.arguments[argument];
    const Variable *parameter = subject->kernel.parameters.items[argument];
    const Node *unruly = tree_find(subject->kernel.body, has_unruly_offset, parameter);

    if (parameter->type->kind == TYPE_IMAGE)
        return denied("`%s` is an image", array->name);
    if (!array->traced.allowed)
        return array->traced;
    if (subject->launch && subject->launch->arguments[argument].kind == ARGUMENT_NULL)
        return denied("`%s` is null", array->name);
    if (subject->launch && kernel_launch_is_aliased(subject->launch, argument))
        return denied("`%s` shares memory with another argument", array->name);
    if (unruly)
        return denied("the index of `%s` at %s has side effects", array->name,
                      place_text(unruly->place));
    return ALLOWED;
}

void layouts_prepare(Draft *draft) {
    for (unsigned i = 0; i < LAUNCH_MAX_ARGUMENTS; i++) {
        const MemoryLayout *layout = &draft->recipe->layouts[i];
        const ArgumentAnalysis *array = &draft->analysis->arguments[i];
        if (layout->kind == LAYOUT_PLAIN)
            continue;
        if (i >= draft->kernel.parameters.count)
            refuse("the kernel has no argument %u", i);
        if (memory_layout_check(layout, &draft->launch->arguments[i]) < 0)
            refuse("`%s`: %s", array->name, failure());
        require(layout->kind == LAYOUT_BUFFER || layout->kind == LAYOUT_IMAGE ? array->storage
                                                                              : array->layout);
        draft->variant.same_arguments |= bit(i);
        draft->variant.unaliased |= bit(i);
        if (layout->kind == LAYOUT_BUFFER)
            continue;
        if (layout->unit_bytes < array->unit_bytes)
            refuse("`%s` holds numbers of %u bytes, which a unit must not cut", array->name,
                   array->unit_bytes);
        if (memory_layout_bytes(layout, draft->launch->arguments[i].size_bytes) > (uint64_t)1 << 40)
            refuse("`%s` would be too large", array->name);
        accesses_split(draft->kernel.body, draft->kernel.parameters.items[i], layout->unit_bytes,
                       layout->kind == LAYOUT_IMAGE);
    }
}

typedef struct {
    const Form *quotient, *remainder;
} Division;

/* For a value below `limit`. One that is not, which the language leaves undefined, must still not
 * send an access far away. */
static Division divide(const Form *form, Wide divisor, Wide limit) {
    Division result;

    if (form_divide(form, divisor, &result.quotient, &result.remainder))
        return result;
    const Type *type = type_integer(limit < UINT32_MAX ? 4 : 8, false);
    Node *kept = CALL(type, "min", node_cast(type, form_write(form)), node_number(type, limit - 1));
    result.quotient = form_of_node(node_binary(kept, "/", node_number(type, divisor)),
                                   (Range){0, (limit - 1) / divisor});
    result.remainder =
        form_of_node(node_binary(kept, "%", node_number(type, divisor)), (Range){0, divisor - 1});
    return result;
}

static Node *pixel_read(const Node *access, const MemoryLayout *layout, Division at) {
    const Type *words = type_vector(type_integer(4, false), 4), *type = type_plain(access->type);
    Node *where = NODE(NODE_VECTOR, type_vector(type_int, 2), NULL,
                       node_cast(type_int, form_write(at.remainder)),
                       node_cast(type_int, form_write(at.quotient)));
    Node *bits = CALL(words, "read_imageui", node_variable(access->variable), where);

    if (type->bytes != layout->unit_bytes || type_is_bool(type) || type->kind > TYPE_VECTOR)
        refuse("the access to `%s` at %s is not of a whole pixel", access->variable->name,
               place_text(access->place));
    bits->call = CALL_READS;
    if (type->bytes <= 4)
        bits = node_cast(type_integer(type->bytes, false), node_lane(bits, 0));
    else if (type->bytes == 8)
        bits = CALL(type_vector(type_integer(2, false), 4), "convert_ushort4", bits);
    return type_equal(bits->type, type) ? bits : CALL(type, format("as_%s", type->name), bits);
}

Node *layout_access(const Simplifier *simplifier, Node *access, const Form *offset) {
    const Draft *draft = simplifier->context;
    unsigned i = parameter_index(draft->kernel.parameters, access->variable);
    const MemoryLayout *layout = &draft->recipe->layouts[i];
    uint64_t size = draft->launch->arguments[i].size_bytes, bytes = access->type->bytes;

    if (layout->kind == LAYOUT_PLAIN || layout->kind == LAYOUT_BUFFER)
        return access;
    /* Programs do read an int at any byte, where the hardware lets them. It may then span units. */
    if (!offset || (!form_divide_exactly(offset, bytes) && access->value < bytes))
        refuse("the access to `%s` at %s may not be aligned", access->variable->name,
               place_text(access->place));

    LayoutStrides strides = memory_layout_strides(layout, size);
    Division unit = divide(offset, layout->unit_bytes, size);
    Division at = divide(unit.quotient, layout->row_units, divide_up(size, layout->unit_bytes));
    if (layout->kind == LAYOUT_IMAGE)
        return pixel_read(access, layout, at);
    const Form *place = form_scale(at.remainder, strides.column);
    if (strides.block_shift) {
        Division block = divide(at.quotient, layout->block_rows, strides.rows);
        place =
            form_add(form_add(place, strides.block, block.quotient), strides.row, block.remainder);
    } else {
        place = form_add(place, strides.row, at.quotient);
    }
    KID(access, 0) =
        node_cast(type_long, form_write(form_add(unit.remainder, layout->unit_bytes, place)));
    return access;
}

void layouts_finish(Draft *draft) {
    for (unsigned i = 0; i < draft->kernel.parameters.count; i++)
        if (draft->recipe->layouts[i].kind == LAYOUT_IMAGE)
            draft->kernel.parameters.items[i]->type =
                NEW(Type, .kind = TYPE_IMAGE, .name = "__read_only image2d_t", .bytes = 8);
}
