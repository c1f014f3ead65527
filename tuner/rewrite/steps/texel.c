#include "tuner/rewrite/steps/texel.h"

#include <CL/cl.h>

/* Adding it to a smaller float leaves that, rounded to even, in the low bits. */
#define ROUNDER 12582912.0F

static const struct {
    uint32_t order;
    const char *channels;
} orders[] = {
    {CL_R, "r"},       {CL_A, "a"},         {CL_RG, "rg"},
    {CL_RA, "ra"},     {CL_RGBA, "rgba"},   {CL_BGRA, "bgra"},
    {CL_ARGB, "argb"}, {CL_INTENSITY, "i"}, {CL_LUMINANCE, "l"},
};

static const struct {
    uint32_t type;
    unsigned bytes;
    char kind; /* signed, unsigned or floating */
    unsigned largest;
} types[] = {
    {CL_UNORM_INT8, 1, 'u', UINT8_MAX}, {CL_UNORM_INT16, 2, 'u', UINT16_MAX},
    {CL_SNORM_INT8, 1, 's', INT8_MAX},  {CL_SNORM_INT16, 2, 's', INT16_MAX},
    {CL_UNSIGNED_INT8, 1, 'u', 0},      {CL_UNSIGNED_INT16, 2, 'u', 0},
    {CL_UNSIGNED_INT32, 4, 'u', 0},     {CL_SIGNED_INT8, 1, 's', 0},
    {CL_SIGNED_INT16, 2, 's', 0},       {CL_SIGNED_INT32, 4, 's', 0},
    {CL_HALF_FLOAT, 2, 'f', 0},         {CL_FLOAT, 4, 'f', 0},
};

bool texel_format(const ImageDescription *image, TexelFormat *ret) {
    *ret = (TexelFormat){0};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i].order == image->channel_order)
            ret->channels = orders[i].channels;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].type == image->channel_type) {
            ret->number = types[i].kind == 'f' ? type_floating(types[i].bytes)
                                               : type_integer(types[i].bytes, types[i].kind == 's');
            ret->largest = types[i].largest;
        }
    return ret->channels && ret->number &&
           strlen(ret->channels) * ret->number->bytes == image->pixel_bytes;
}

const Type *texel_lane(const TexelFormat *format) {
    return format->largest || format->number->kind == TYPE_FLOAT
               ? type_float
               : type_integer(4, format->number->is_signed);
}

/* Small channels move together, as one word. */
static bool is_packed(const TexelFormat *format) {
    size_t count = strlen(format->channels);
    return format->number->kind == TYPE_INTEGER && count > 1 && count * format->number->bytes <= 4;
}

const Type *texel_element(const TexelFormat *format) {
    return is_packed(format) ? type_integer(strlen(format->channels) * format->number->bytes, false)
                             : format->number;
}

static Node *real(double value) {
    return node_text(type_float, format(value == (int)value ? "%.1ff" : "%.8ef", value));
}

static Node *element_at(const TexelFormat *format, Variable *buffer, const Node *offset,
                        unsigned channel) {
    const Type *type = type_qualified(texel_element(format), buffer->type->element);
    return node_access(buffer, type, node_offset(tree_copy(offset), channel * type->bytes));
}

static Node *half_call(const char *name, Node *value, Node *access) {
    Node *call = CALL(value ? type_void : type_float, name, value);

    APPEND(call->kids, node_number(type_int, 0));
    APPEND(call->kids, NODE(NODE_ADDRESS, type_pointer(access->type), NULL, access));
    call->call = value ? CALL_WRITES : CALL_READS;
    return call;
}

static Node *at_least(Node *value, Node *bound) {
    return NODE(NODE_CHOICE, value->type, NULL,
                node_binary(tree_copy(value), ">", tree_copy(bound)), value, bound);
}

static Node *at_most(Node *value, Node *bound) {
    return NODE(NODE_CHOICE, value->type, NULL,
                node_binary(tree_copy(value), "<", tree_copy(bound)), value, bound);
}

/* It ends in an fma, so that no compiler fuses it with what the kernel does next. With the
 * reciprocal in two parts, that gives the rounded quotient of every code, and needs no division. */
static Node *normalise(const TexelFormat *format, unsigned formula, Node *code, Node *out) {
    float high = 1.0F / (float)format->largest, low = (float)(1.0 / format->largest - high);
    Node *wide = node_keep(out, "code", node_cast(type_float, code));
    Node *rest = formula % 2 ? real(0) : node_binary(tree_copy(wide), "*", real(low));
    Node *value = CALL(type_float, "fma", wide, real(high), rest);

    return format->number->is_signed ? at_least(node_keep(out, "scaled", value), real(-1)) : value;
}

static Node *constant_lane(const TexelFormat *format, int value) {
    return texel_lane(format) == type_float ? real(value) : node_number(texel_lane(format), value);
}

static unsigned lane_of(char channel) {
    return strcspn("rgba", (char[]){channel, 0}) % 4;
}

Node *texel_read(const TexelFormat *format, unsigned formula, Variable *buffer, const Node *offset,
                 Node *out) {
    const Type *lane = texel_lane(format), *word_type = type_integer(4, false);
    Node *colour =
        NODE(NODE_VECTOR, type_vector(lane, 4), NULL, constant_lane(format, 0),
             constant_lane(format, 0), constant_lane(format, 0), constant_lane(format, 1));
    Node *word =
        is_packed(format)
            ? node_keep(out, "pixel", node_cast(word_type, element_at(format, buffer, offset, 0)))
            : NULL;

    for (unsigned i = 0; format->channels[i]; i++) {
        char channel = format->channels[i];
        Node *value =
            word ? node_cast(format->number,
                             node_binary(tree_copy(word), ">>",
                                         node_number(word_type, 8 * i * format->number->bytes)))
                 : element_at(format, buffer, offset, i);
        if (format->largest)
            value = normalise(format, formula, value, out);
        else if (equal(format->number->name, "half"))
            value = half_call("vload_half", NULL, value);
        value = node_keep(out, "channel", node_cast(lane, value));
        for (unsigned k = 0; k < 4; k++)
            if (k == lane_of(channel) || channel == 'i' || (channel == 'l' && k < 3))
                KID(colour, k) = tree_copy(value);
    }
    return colour;
}

Node *texel_border(const TexelFormat *format) {
    return NODE(NODE_VECTOR, type_vector(texel_lane(format), 4), NULL, constant_lane(format, 0),
                constant_lane(format, 0), constant_lane(format, 0),
                constant_lane(format, !strpbrk(format->channels, "ai")));
}

/* Comparisons and a sum, because drivers' own conversions do not vectorise. NaN gives 0. */
static Node *quantise(const TexelFormat *format, unsigned formula, Node *value, Node *out) {
    Node *largest = real(format->largest);

    if (format->number->is_signed)
        value = node_keep(out, "number",
                          NODE(NODE_CHOICE, type_float, NULL,
                               CALL(type_int, "isnan", tree_copy(value)), real(0), value));
    if (formula != 2)
        value = node_keep(out, "scaled", node_binary(value, "*", tree_copy(largest)));
    double top = formula == 2 ? 1 : format->largest;
    value = node_keep(out, "floored",
                      at_least(value, real(!format->number->is_signed ? 0
                                           : formula == 0             ? -top - 1
                                                                      : -top)));
    value = node_keep(out, "bounded", at_most(value, real(top)));
    if (formula == 1)
        return node_cast(type_int,
                         node_binary(value, "+",
                                     format->number->is_signed
                                         ? CALL(type_float, "copysign", real(0.5), tree_copy(value))
                                         : real(0.5)));
    return CALL(type_int, "as_int",
                formula == 2 ? CALL(type_float, "fma", value, largest, real(ROUNDER))
                             : node_binary(value, "+", real(ROUNDER)));
}

static Node *saturate(const Type *number, Node *value) {
    if (number->bytes == 4)
        return value;
    value = CALL(value->type, "min", value, node_number(value->type, type_most(number)));
    return number->is_signed
               ? CALL(value->type, "max", value, node_number(value->type, type_least(number)))
               : value;
}

void texel_write(const TexelFormat *format, unsigned formula, Variable *buffer, const Node *offset,
                 const Node *colour, Node *out) {
    const Type *word_type = type_integer(4, false),
               *unsigned_type = type_integer(format->number->bytes, false);
    Node *word = NULL;

    for (unsigned i = 0; format->channels[i]; i++) {
        Node *value = node_lane(tree_copy(colour), lane_of(format->channels[i])),
             *place = element_at(format, buffer, offset, i);
        if (equal(format->number->name, "half")) {
            block_add(
                out, half_call(formula == 1 ? "vstore_half_rtz" : "vstore_half_rte", value, place));
            continue;
        }
        value = format->largest ? quantise(format, formula, value, out)
                                : saturate(format->number, value);
        if (!is_packed(format)) {
            block_add(out, node_assign(place, node_cast(format->number, value)));
            continue;
        }
        value = node_binary(node_cast(word_type, node_cast(unsigned_type, value)), "<<",
                            node_number(word_type, 8 * i * format->number->bytes));
        word = word ? node_binary(word, "|", value) : value;
    }
    if (word)
        block_add(out, node_assign(element_at(format, buffer, offset, 0),
                                   node_cast(texel_element(format), word)));
}

void image_measure(const ImageDescription *image, ArgumentAnalysis *ret) {
    TexelFormat format;
    bool known = texel_format(image, &format);

    ret->element_bytes = ret->access_bytes = image->pixel_bytes;
    ret->unit_bytes = known ? format.number->bytes : image->pixel_bytes;
    ret->floating = known && format.number->kind == TYPE_FLOAT;
}

Node *image_query_answer(Node *call, const ImageDescription *image) {
    const char *what = call->text + strlen("get_image_");
    bool volume = image->type == CL_MEM_OBJECT_IMAGE3D;

    if (is_among(what, "width height depth"))
        return node_fact(call->type, image->extent[*what == 'w' ? 0 : *what == 'h' ? 1 : 2]);
    if (equal(what, "array_size"))
        return node_fact(call->type,
                         image->extent[image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 1 : 2]);
    if (!equal(what, "dim"))
        return call;
    Node *size = NODE(NODE_VECTOR, call->type, NULL, NULL);
    for (unsigned i = 0; i < call->type->count; i++)
        APPEND(size->kids, node_fact(type_int, i < 2 || (i == 2 && volume) ? image->extent[i] : 0));
    return size;
}
