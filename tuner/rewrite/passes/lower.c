/* From accesses at byte offsets back to the language's own indexes, members and vector loads. */
#include "tuner/rewrite/passes/passes.h"
#include "tuner/rewrite/values/simplify.h"

/* The part of a place that lies at an offset and has the wanted type, or NULL. */
static Node *part_at(Node *place, Wide offset, const Type *wanted) {
    const Type *type = place->type;

    if (offset == 0 && type_equal(type, wanted))
        return place;
    if (type->kind == TYPE_ARRAY && type->count)
        return part_at(node_index(place, node_number(type_int, offset / type->element->bytes)),
                       offset % type->element->bytes, wanted);
    EACH (field, (type->record ? *type->record : (Record){0}).fields) {
        if (!*field->name || offset < field->offset || offset >= field->offset + field->type->bytes)
            continue;
        Node *member = NODE(NODE_MEMBER, field->type, field->name, place);
        member->value = field->offset;
        return type->record->is_union ? NULL : part_at(member, offset - field->offset, wanted);
    }
    return NULL;
}

static Node *element_place(Variable *buffer, const Form *offset, const Type *wanted) {
    const Type *element = buffer->type->element;

    if (!offset || !element->bytes || element->kind == TYPE_VOID ||
        type_innermost(element)->is_volatile != wanted->is_volatile)
        return NULL;
    Wide within = offset->constant - divide_down(offset->constant, element->bytes) * element->bytes;
    const Form *index = form_divide_exactly(form_shift(offset, -within), element->bytes);
    return index ? part_at(node_index(node_variable(buffer), form_write(index)), within, wanted)
                 : NULL;
}

static Node *access_lower(const Simplifier *simplifier, Node *access, const Form *offset) {
    const Type *own = type_innermost(access->variable->type->element);
    const Type *number = access->unaligned ? access->type->element : type_innermost(access->type);
    const Type *type = type_qualified(number, &(Type){.space = own->space,
                                                      .is_const = own->is_const,
                                                      .is_volatile = access->type->is_volatile});
    const Form *index = offset ? form_divide_exactly(offset, type->bytes) : NULL;
    Node *place = element_place(access->variable, offset, type),
         *buffer = node_variable(access->variable);

    (void)simplifier;
    if (!place && index) {
        place = node_index(node_cast(type_pointer(type), buffer), form_write(index));
    } else if (!place) {
        Node *bytes = node_cast(type_pointer(type_qualified(type_integer(1, false), type)), buffer);
        place =
            NODE(NODE_TARGET, type, NULL,
                 node_cast(type_pointer(type),
                           node_binary(bytes, "+", offset ? form_write(offset) : KID(access, 0))));
    }
    if (!access->unaligned)
        return place;
    Node *call =
        CALL(type_plain(access->type), format("vload%u", (unsigned)access->type->count),
             node_number(type_int, 0), NODE(NODE_ADDRESS, type_pointer(type), NULL, place));
    call->call = CALL_READS;
    return call;
}

static Node *tidy(Node *node, void *unused) {
    Node *first = node->kids.count ? KID(node, 0) : node;

    (void)unused;
    if (node->kind == NODE_ADDRESS && first->kind == NODE_TARGET)
        return node_cast(node->type, KID(first, 0));
    if (node->kind == NODE_ADDRESS && first->kind == NODE_INDEX && !node_owner(first))
        return node_cast(node->type, node_binary(KID(first, 0), "+", KID(first, 1)));
    if (node->kind != NODE_ASSIGN || first->kind != NODE_CALL)
        return node;
    Node *store = CALL(type_void, format("vstore%u", (unsigned)first->type->count),
                       node_cast(first->type, KID(node, 1)), KID(first, 0), KID(first, 1));
    store->call = CALL_WRITES;
    return store;
}

void accesses_lower(Node *body) {
    simplify(body, &(Simplifier){.on_access = access_lower});
    tree_map(body, tidy, NULL);
}

typedef struct {
    Variables parameters;
    uint64_t read, written;
} Uses;

static void uses_find(Uses *uses, const Node *node, bool read, bool written) {
    bool on_image =
        node->kind == NODE_CALL && node->kids.count && KID(node, 0)->type->kind == TYPE_IMAGE;

    if (node->kind == NODE_ACCESS || on_image) {
        unsigned i =
            parameter_index(uses->parameters,
                            on_image ? node_without_casts(KID(node, 0))->variable : node->variable);
        uint64_t bits = i < uses->parameters.count ? UINT64_C(1) << i : UINT64_MAX;
        uses->read |= (on_image ? node->call == CALL_READS : read) ? bits : 0;
        uses->written |= (on_image ? node->call >= CALL_WRITES : written) ? bits : 0;
    }
    for (size_t i = 0; i < node->kids.count; i++) {
        const Node *kid = KID(node, i);
        if (i == 0 && (node->kind == NODE_ASSIGN || node->kind == NODE_STEP))
            uses_find(uses, kid, !equal(node->text, "="), true);
        else if (i == 0 && (node->kind == NODE_SWIZZLE || node->kind == NODE_ADDRESS ||
                            node->kind == NODE_INDEX))
            uses_find(uses, kid, read, written);
        else
            uses_find(uses, kid, true,
                      node->kind == NODE_CALL && kid->kind == NODE_ADDRESS &&
                          node->call != CALL_READS);
    }
}

void accesses_classify(const Node *body, Variables parameters, uint64_t *read, uint64_t *written) {
    Uses uses = {parameters, 0, 0};

    uses_find(&uses, body, true, false);
    *read = uses.read;
    *written = uses.written;
}
