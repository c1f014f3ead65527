/* The storage step for images. Each call becomes a helper that does the same on a buffer, and is
 * inlined like any other. */
#include "tuner/rewrite/parse/standard.h"
#include "tuner/rewrite/steps/draft.h"

#include <CL/cl.h>

#define SIZE_QUERIES \
    "get_image_width get_image_height get_image_depth get_image_dim get_image_array_size"

typedef struct {
    const Kernel *kernel;
    const KernelLaunch *launch;
    unsigned argument;
    TexelFormat format;
    Draft *draft; /* NULL while it only checks */
} Imitator;

static bool is_call_on(const Node *node, const Variable *image) {
    return node->kind == NODE_CALL && node->kids.count &&
           node_without_casts(KID(node, 0))->variable == image;
}

static const Node *stray_use(const Node *node, const Variable *image) {
    for (size_t i = is_call_on(node, image); i < node->kids.count; i++) {
        const Node *found = stray_use(KID(node, i), image);
        if (found)
            return found;
    }
    return node->variable == image ? node : NULL;
}

Permission image_trace(const Node *body, const Variable *image) {
    const Node *found = stray_use(body, image);
    return found ? denied("`%s` escapes at %s", image->name, place_text(found->place)) : ALLOWED;
}

/* Only from names, whose values are the driver's own. */
static bool sampler_bits(const Node *node, unsigned *ret) {
    if (node->kind == NODE_VARIABLE)
        return node->variable->initial && sampler_bits(node->variable->initial, ret);
    if (node->kind == NODE_CAST || node_is(node, NODE_BINARY, "|"))
        return sampler_bits(KID(node, 0), ret) &&
               sampler_bits(KID(node, node->kids.count - 1), ret);
    *ret |= node->value;
    return node->kind == NODE_TEXT;
}

/* Returns the addressing mode. */
static unsigned sampler_read(const Imitator *m, const Node *call) {
    Node *sampler = node_without_casts(KID(call, 1));
    unsigned i = parameter_index(m->kernel->parameters, sampler->variable), bits = 0;
    const char *name = m->kernel->parameters.items[m->argument]->name,
               *place = place_text(call->place);

    if (i < m->kernel->parameters.count) {
        const SamplerDescription *given = &m->launch->arguments[i].sampler;
        bits = (given->normalized ? SAMPLER_NORMALIZED : 0) |
               (given->filter == CL_FILTER_LINEAR ? SAMPLER_LINEAR : 0) |
               (given->addressing == CL_ADDRESS_NONE            ? 0
                : given->addressing == CL_ADDRESS_CLAMP_TO_EDGE ? SAMPLER_TO_EDGE
                : given->addressing == CL_ADDRESS_CLAMP         ? SAMPLER_BORDER
                                                                : SAMPLER_ADDRESSING);
        if (m->draft)
            m->draft->variant.same_arguments |= bit(i);
    } else if (!sampler_bits(sampler, &bits)) {
        refuse("the sampler for `%s` at %s is not known", name, place);
    }
    if (bits & SAMPLER_LINEAR)
        refuse("`%s` is interpolated at %s, which each device rounds in its own way", name, place);
    if (bits & SAMPLER_NORMALIZED || (bits & SAMPLER_ADDRESSING) > SAMPLER_BORDER)
        refuse(
            "`%s` is read by normalised coordinates at %s, which each device rounds in its own way",
            name, place);
    return bits & SAMPLER_ADDRESSING;
}

static unsigned axis_count(const ImageDescription *image) {
    if (image->type == CL_MEM_OBJECT_IMAGE3D || image->type == CL_MEM_OBJECT_IMAGE2D_ARRAY)
        return 3;
    return image->type == CL_MEM_OBJECT_IMAGE2D || image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 2
                                                                                              : 1;
}

static Node *integer(Wide value) {
    return node_number(type_int, value);
}

/* The pixel that a coordinate falls in, or one just outside the image. */
static Node *pixel_of(Node *coordinate, uint64_t extent, bool layer) {
    if (coordinate->type->kind == TYPE_INTEGER)
        return coordinate;
    Node *low = CALL(type_float, "fmax", coordinate, node_text(type_float, "-1.0f"));
    Node *bounded = CALL(type_float, "fmin", low, node_cast(type_float, integer(extent)));
    return node_cast(type_int, CALL(type_float, layer ? "rint" : "floor", bounded));
}

/* Gives the byte offset. With `ret_inside`, also the test that it is in the image; without, it is
 * that of the nearest pixel. */
static Node *pixel_find(const Imitator *m, Variable *coordinates, bool reads, Node *out,
                        Node **ret_inside) {
    const ImageDescription *image = &m->launch->arguments[m->argument].image;
    bool layered =
        image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY || image->type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    Node *offset = node_number(type_long, 0);
    uint64_t stride = image->pixel_bytes;

    for (unsigned axis = 0; axis < axis_count(image); stride *= image->extent[axis++]) {
        bool layer = layered && axis + 1 == axis_count(image);
        Node *at =
            pixel_of(node_lane(node_variable(coordinates), axis), image->extent[axis], layer);
        if (!ret_inside || (layer && reads))
            at = CALL(type_int, "clamp", at, integer(0), integer(image->extent[axis] - 1));
        at = node_keep(out, (const char *[]){"column", "row", "slice"}[axis], at);
        if (ret_inside)
            *ret_inside =
                node_and(*ret_inside,
                         node_and(node_binary(tree_copy(at), ">=", integer(0)),
                                  node_binary(tree_copy(at), "<", integer(image->extent[axis]))));
        offset =
            node_binary(offset, "+",
                        node_binary(node_cast(type_long, at), "*", node_number(type_long, stride)));
    }
    return offset;
}

static Variable *parameter_add(Function *function, Node *call, const char *name, Node *argument) {
    Variable *parameter = variable_new(name, type_plain(argument->type));

    APPEND(function->parameters, parameter);
    APPEND(call->kids, node_cast(parameter->type, argument));
    return parameter;
}

static Node *call_imitate(const Imitator *m, const Node *call, unsigned addressing) {
    const OrdinaryRecipe *recipe = m->draft->recipe;
    Variable *buffer = m->kernel->parameters.items[m->argument];
    Function *function = NEW(Function, .name = call->text, .result = type_plain(call->type),
                             .body = BLOCK(NULL), .inlined = true);
    Node *own = CALL(call->type, call->text, NULL), *inside = NULL, *work = BLOCK(NULL),
         *otherwise = NULL;
    bool reads = call->call == CALL_READS;
    bool nearest =
        reads && (addressing == SAMPLER_TO_EDGE || (!addressing && recipe->read_formula / 2));
    Variable *at = parameter_add(function, own, "at", KID(call, reads ? call->kids.count - 1 : 1));
    Node *offset = pixel_find(m, at, reads, function->body, nearest ? NULL : &inside);

    if (reads) {
        function->returned = variable_new("texel", function->result);
        Node *colour = texel_read(&m->format, recipe->read_formula, buffer, offset, work);
        block_add(work, node_assign(node_variable(function->returned), colour));
        otherwise = node_assign(node_variable(function->returned), texel_border(&m->format));
    } else {
        texel_write(&m->format, recipe->write_formula, buffer, offset,
                    node_variable(parameter_add(function, own, "colour", KID(call, 2))), work);
    }
    block_add(function->body, inside ? node_if(inside, work, otherwise) : work);
    own->function = function;
    own->place = call->place;
    return own;
}

static Node *call_replace(Node *node, void *context) {
    const Imitator *m = context;
    const Variable *image = m->kernel->parameters.items[m->argument];
    bool reads = node->call == CALL_READS;

    if (!is_call_on(node, image))
        return node;
    if (is_among(node->text, SIZE_QUERIES))
        return m->draft ? image_query_answer(node, &m->launch->arguments[m->argument].image) : node;
    bool sampled = reads && node->kids.count == 3 && KID(node, 1)->type->kind == TYPE_SAMPLER;
    const Type *colour = reads ? node->type : KID(node, node->kids.count - 1)->type;
    if (node->call == CALL_PURE || node->kids.count != (reads && !sampled ? 2 : 3) ||
        !type_equal(colour, type_vector(texel_lane(&m->format), 4)))
        refuse("`%s` on `%s` at %s cannot be imitated for its format", node->text, image->name,
               place_text(node->place));
    unsigned addressing = sampled ? sampler_read(m, node) : 0;
    return m->draft ? call_imitate(m, node, addressing) : node;
}

static void calls_replace(void *context) {
    Imitator *m = context;

    if (!texel_format(&m->launch->arguments[m->argument].image, &m->format))
        refuse("the format of `%s` cannot be imitated",
               m->kernel->parameters.items[m->argument]->name);
    if (m->draft) {
        Variable *parameter = m->kernel->parameters.items[m->argument];
        Type model = {.space = SPACE_GLOBAL,
                      .is_const = !m->draft->analysis->arguments[m->argument].written};
        parameter->type = type_pointer(type_qualified(texel_element(&m->format), &model));
    }
    tree_map(m->kernel->body, call_replace, m);
}

Permission storage_permission(const Subject *subject, unsigned argument) {
    const ArgumentAnalysis *array = &subject->analysis.arguments[argument];

    if (!array->traced.allowed)
        return array->traced;
    if (subject->kernel.parameters.items[argument]->type->kind != TYPE_IMAGE)
        return array->written ? denied("the kernel writes `%s`", array->name) : array->layout;
    if (!subject->launch)
        return denied("the format of `%s` is not known", array->name);
    if (kernel_launch_is_aliased(subject->launch, argument))
        return denied("`%s` shares memory with another argument", array->name);
    return attempt(calls_replace,
                   &(Imitator){&subject->kernel, subject->launch, argument, {0}, NULL});
}

void storage_apply(Draft *draft) {
    bool any = false;

    for (unsigned i = 0; i < draft->kernel.parameters.count; i++)
        if (draft->recipe->layouts[i].kind == LAYOUT_BUFFER) {
            calls_replace(&(Imitator){&draft->kernel, draft->launch, i, {0}, draft});
            any = true;
        }
    if (any)
        inline_helpers(draft->kernel.body);
}
