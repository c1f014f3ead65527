/* A layout may put the lanes of a vector, or the fields of a struct, far apart. */
#include "tuner/rewrite/passes/passes.h"

#define MAX_RECORD_BYTES 1024

typedef struct {
    const Variable *buffer;
    uint64_t unit_bytes;
    bool units_whole, short_only;
    Node *body;
} Splitter;

static Node *reads_split(const Splitter *s, Node *node);

static bool is_whole(const Splitter *s, const Type *type, bool unaligned) {
    bool compound =
        type->kind == TYPE_VECTOR || type->kind == TYPE_RECORD || type->kind == TYPE_ARRAY;
    if (s->short_only && type->kind == TYPE_VECTOR)
        return type->count > 4 || equal(type->element->name, "half");
    if (s->units_whole && type->kind == TYPE_VECTOR && type->count != 3 &&
        type->bytes == s->unit_bytes)
        return true;
    return !compound || (type->kind == TYPE_VECTOR && !unaligned && type->bytes <= s->unit_bytes);
}

static bool is_wide(const Splitter *s, const Node *node) {
    return node->kind == NODE_ACCESS && node->variable == s->buffer &&
           !is_whole(s, node->type, node->unaligned);
}

static __attribute__((noreturn)) void give_up(const Node *access) {
    refuse("the access to `%s` at %s cannot be taken apart", access->variable->name,
           place_text(access->place));
}

/* Without padding. A union counts as its first member. */
static uint64_t filled_bytes(const Type *type) {
    uint64_t bytes = 0;

    if (!type->record)
        return type->count ? type->count * filled_bytes(type->element) : type->bytes;
    for (size_t i = 0; i < type->record->fields.count && (i == 0 || !type->record->is_union); i++)
        bytes += filled_bytes(type->record->fields.items[i].type);
    return bytes;
}

/* The fields, elements or lanes of a value. */
static size_t part_count(const Node *access, const Type *type) {
    bool is_union = type->record && type->record->is_union;

    if (type->bytes > MAX_RECORD_BYTES || (is_union && filled_bytes(type) != type->bytes) ||
        tree_has_effects(access))
        give_up(access);
    return is_union ? 1 : type->record ? type->record->fields.count : type->count;
}

static Field part_of(const Node *access, const Type *type, size_t i) {
    Field part = type->record ? type->record->fields.items[i]
                              : (Field){NULL, type->element, i * type->element->bytes};

    if (part.type->kind == TYPE_POINTER)
        give_up(access);
    return part;
}

static Node *piece(const Node *access, const Type *type, uint64_t offset) {
    Node *node = node_access(access->variable, type_qualified(type, access->type),
                             node_offset(tree_copy(KID(access, 0)), offset));

    node->place = access->place;
    node->value = offset ? MIN(access->value, offset & -offset) : access->value;
    return node;
}

static Node *pieces_read(const Splitter *s, const Node *access, const Type *type, uint64_t offset) {
    if (is_whole(s, type, access->unaligned))
        return piece(access, type, offset);
    Node *list =
        NODE(type->kind == TYPE_VECTOR ? NODE_VECTOR : NODE_LIST, type_plain(type), NULL, NULL);
    for (size_t i = 0; i < part_count(access, type); i++) {
        Field part = part_of(access, type, i);
        APPEND(list->kids, pieces_read(s, access, part.type, offset + part.offset));
    }
    return list;
}

static Node *whole_read(const Splitter *s, const Node *access) {
    Node *value = pieces_read(s, access, access->type, 0);
    return value->kind == NODE_LIST ? NODE(NODE_LITERAL, value->type, NULL, value) : value;
}

static void pieces_write(const Splitter *s, const Node *access, Node *value, uint64_t offset,
                         Node *out) {
    const Type *type = value->type;

    if (is_whole(s, type, access->unaligned)) {
        block_add(out, node_assign(piece(access, type, offset), value));
        return;
    }
    for (size_t i = 0; i < part_count(access, type); i++) {
        Field part = part_of(access, type, i);
        Node *whole = tree_copy(value);
        /* A member with no name lends its own members to the whole. */
        if (part.name && !*part.name) {
            whole->type = part.type;
            pieces_write(s, access, whole, offset + part.offset, out);
            continue;
        }
        Node *inner = part.name                  ? NODE(NODE_MEMBER, part.type, part.name, whole)
                      : type->kind == TYPE_ARRAY ? node_index(whole, node_number(type_int, i))
                                                 : node_lane(whole, i);
        inner->value = part.offset;
        pieces_write(s, access, inner, offset + part.offset, out);
    }
}

/* Does the assignment on a variable, and stores what it changed. */
static Node *write_split(const Splitter *s, Node *node, Node **slot) {
    Node *access = *slot, *out = BLOCK(NULL), *place = KID(node, 0);
    bool replaces = place == access && equal(node->text, "=");
    unsigned lanes[16];

    if (!replaces && node->kind == NODE_ASSIGN && tree_has_effects(KID(node, 1)))
        give_up(access);
    if (node->kind == NODE_ASSIGN)
        KID(node, 1) = reads_split(s, KID(node, 1));
    Node *value = node_keep(
        out, "value", replaces ? node_cast(access->type, KID(node, 1)) : whole_read(s, access));
    KID(access, 0) = node_keep(out, "offset", reads_split(s, KID(access, 0)));
    *slot = tree_copy(value);
    if (!replaces)
        block_add(out, node);
    if (place == access)
        pieces_write(s, access, value, 0, out);
    for (unsigned i = 0; place != access && i < swizzle_lanes(place, lanes); i++)
        if (lanes[i] < value->type->count)
            pieces_write(s, access, node_lane(tree_copy(value), lanes[i]),
                         lanes[i] * value->type->element->bytes, out);
    return out;
}

static Node *statement_split(const Splitter *s, Node *node) {
    if (node->kind != NODE_ASSIGN && node->kind != NODE_STEP)
        return reads_split(s, node);
    Node **slot = KID(node, 0)->kind == NODE_SWIZZLE ? &KID(KID(node, 0), 0) : &KID(node, 0);
    return is_wide(s, *slot) ? write_split(s, node, slot) : reads_split(s, node);
}

static Node *reads_split(const Splitter *s, Node *node) {
    Nodes kids = node->kids;

    if (node->kind == NODE_ASSIGN || node->kind == NODE_STEP || node->kind == NODE_ADDRESS) {
        const Node *place = KID(node, 0);
        while (place->kind == NODE_SWIZZLE || place->kind == NODE_INDEX)
            place = KID(place, 0);
        if (is_wide(s, place))
            give_up(place);
    }
    node->kids = (Nodes){0};
    EACH (kid, kids)
        if (node->kind == NODE_BLOCK)
            block_add(node, statement_split(s, *kid));
        else
            APPEND(node->kids, reads_split(s, *kid));
    if (node->kind == NODE_LOOP && tree_find_kind(KID(node, 2), NODE_DECLARE))
        refuse("the loop at %s writes a vector in its step", place_text(node->place));
    return is_wide(s, node) ? whole_read(s, node) : node;
}

void accesses_split(Node *body, const Variable *buffer, uint64_t unit_bytes, bool units_whole) {
    reads_split(&(Splitter){buffer, unit_bytes, .units_whole = units_whole}, body);
}

static void copy_split(void *context) {
    Splitter *s = context;

    tree_survey(s->body);
    s->body = reads_split(s, tree_copy(s->body));
}

void short_accesses_split(Node *body, const Variable *buffer) {
    Splitter *s = NEW(Splitter, buffer, .short_only = true, .body = body);

    if (attempt(copy_split, s).allowed)
        *body = *s->body;
}
