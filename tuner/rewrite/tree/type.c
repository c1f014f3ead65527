#include "tuner/rewrite/tree/type.h"

#define INTEGER(spelling, size, sign) \
    { .kind = TYPE_INTEGER, .name = spelling, .bytes = size, .is_signed = sign }
#define FLOATING(spelling, size) \
    { .kind = TYPE_FLOAT, .name = spelling, .bytes = size }

static const Type integers[4][2] = {
    {INTEGER("uchar", 1, false), INTEGER("char", 1, true)},
    {INTEGER("ushort", 2, false), INTEGER("short", 2, true)},
    {INTEGER("uint", 4, false), INTEGER("int", 4, true)},
    {INTEGER("ulong", 8, false), INTEGER("long", 8, true)},
};
static const Type floats[] = {FLOATING("half", 2), FLOATING("float", 4), FLOATING("double", 8)};
static const Type truth = INTEGER("bool", 1, false);
static const Type nothing = {.kind = TYPE_VOID, .name = "void", .bytes = 1};

const Type *const type_void = &nothing, *const type_bool = &truth,
                  *const type_int = &integers[2][1], *const type_long = &integers[3][1],
                  *const type_float = &floats[1];

const Type *type_integer(unsigned bytes, bool is_signed) {
    return &integers[__builtin_ctz(bytes)][is_signed];
}

const Type *type_floating(unsigned bytes) {
    return &floats[__builtin_ctz(bytes) - 1];
}

const Type *type_vector(const Type *element, unsigned lanes) {
    if (lanes == 1)
        return type_plain(element);
    return NEW(Type, .kind = TYPE_VECTOR, .name = format("%s%u", element->name, lanes),
               .bytes = element->bytes * (lanes == 3 ? 4 : lanes), .count = lanes,
               .element = type_plain(element));
}

const Type *type_pointer(const Type *target) {
    return NEW(Type, .kind = TYPE_POINTER, .bytes = 8, .element = target);
}

const Type *type_array(const Type *element, uint64_t count) {
    return NEW(Type, .kind = TYPE_ARRAY, .bytes = element->bytes * count, .count = count,
               .element = element);
}

const Type *type_qualified(const Type *type, const Type *model) {
    if (type->kind == TYPE_ARRAY)
        return type_array(type_qualified(type->element, model), type->count);
    if (type->space == model->space && type->is_const == model->is_const &&
        type->is_volatile == model->is_volatile && type->is_restrict == model->is_restrict)
        return type;
    Type *copy = allocate(sizeof *copy);
    *copy = *type;
    copy->space = model->space;
    copy->is_const = model->is_const;
    copy->is_volatile = model->is_volatile;
    copy->is_restrict = model->is_restrict;
    return copy;
}

const Type *type_plain(const Type *type) {
    return type_qualified(type, type_void);
}

const Type *type_innermost(const Type *type) {
    return type->kind == TYPE_ARRAY ? type_innermost(type->element) : type;
}

const Type *type_lane(const Type *type) {
    return type->kind == TYPE_VECTOR ? type->element : type;
}

bool type_equal(const Type *a, const Type *b) {
    if (a->kind != b->kind || a->count != b->count)
        return false;
    if (a->kind != TYPE_POINTER && a->kind != TYPE_ARRAY)
        return equal(a->name, b->name);
    return type_equal(a->element, b->element) && a->element->space == b->element->space &&
           a->element->is_const == b->element->is_const &&
           a->element->is_volatile == b->element->is_volatile;
}

bool type_is_bool(const Type *type) {
    return type->name == truth.name;
}

bool type_is_buffer(const Type *type) {
    if (type->kind != TYPE_POINTER)
        return false;
    Space space = type_innermost(type->element)->space;
    return space == SPACE_GLOBAL || space == SPACE_CONSTANT;
}

Wide type_least(const Type *type) {
    return type->is_signed ? -type_most(type) - 1 : 0;
}

Wide type_most(const Type *type) {
    return type_is_bool(type) ? 1 : ((Wide)1 << (8 * type->bytes - type->is_signed)) - 1;
}

Wide type_wrap(const Type *type, Wide value) {
    if (type_is_bool(type))
        return value != 0;
    Wide span = (Wide)1 << 8 * type->bytes, low = value & (span - 1);
    return low > type_most(type) ? low - span : low;
}

const char *type_declare(const Type *type, const char *name) {
    static const char *const spaces[] = {"", "__global ", "__local ", "__constant "};

    if (type->kind == TYPE_ARRAY)
        return type_declare(type->element, format(*name == '*' ? "(%s)[%llu]" : "%s[%llu]", name,
                                                  LLU(type->count)));
    const char *qualifiers =
        format("%s%s%s%s", spaces[type->space], type->is_const ? "const " : "",
               type->is_volatile ? "volatile " : "", type->is_restrict ? "restrict " : "");
    if (type->kind == TYPE_POINTER)
        return type_declare(type->element, format("*%s%s", qualifiers, name));
    return format("%s%s%s%s", qualifiers, type->name, *name ? " " : "", name);
}
