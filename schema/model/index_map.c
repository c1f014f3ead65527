#include "schema/model/index_map.h"

#include <string.h>

/* Leaves room to pad a span and to count it in bytes. */
#define MAX_SPAN (UINT64_C(1) << 60)

static uint64_t part_pad(const IndexPart *part, uint64_t span) {
    if (part->align)
        span = (divide_up(span, part->align) | part->odd) * part->align;
    return span + part->extra;
}

int index_map_make(const uint64_t extents[N_AXES], const IndexPart *parts, unsigned n_parts,
                   IndexMap *ret) {
    IndexMap map = {.size = 1};
    bool complete[N_AXES] = {0};

    for (const IndexPart *part = parts; part < parts + n_parts; part++) {
        if (part->axis >= N_AXES || complete[part->axis] ||
            (part->block && map.axes[part->axis].block))
            return fail(EINVAL, "axis %u must be one part, or an inner and then an outer one",
                        part->axis);
        if (part->block > MAX_PART_BLOCK)
            return fail(EINVAL, "a block holds at most %d indexes", MAX_PART_BLOCK);

        AxisMap *axis = &map.axes[part->axis];
        uint64_t count = part->block ? part->block : extents[part->axis];

        if (axis->block) {
            count = divide_up(count, axis->block);
            axis->block_stride = map.size;
            if (count == 1)
                *axis = (AxisMap){.stride = axis->stride};
        } else {
            *axis = (AxisMap){part->block, map.size, 0};
        }
        complete[part->axis] = !part->block;
        if (__builtin_mul_overflow(map.size, count, &map.size) || map.size > MAX_SPAN)
            return fail(E2BIG, "with its padding the array is beyond the limit of 2^44 bytes");
        map.size = part_pad(part, map.size);
    }
    for (unsigned axis = 0; axis < N_AXES; axis++)
        if (!complete[axis] && (extents[axis] > 1 || map.axes[axis].block))
            return fail(EINVAL, "the layout leaves out axis %u, or its outer part", axis);
    *ret = map;
    return 0;
}

uint64_t index_map_offset(const IndexMap *map, const uint64_t index[N_AXES]) {
    uint64_t offset = 0;

    for (unsigned axis = 0; axis < N_AXES; axis++)
        offset += axis_map_offset(&map->axes[axis], index[axis]);
    return offset;
}

bool index_map_is_strided(const IndexMap *map) {
    for (unsigned axis = 0; axis < N_AXES; axis++)
        if (map->axes[axis].block)
            return false;
    return true;
}

/* Offsets rise evenly but where a block ends, so the first such places decide. */
static bool axis_map_same(const AxisMap *a, const AxisMap *b, uint64_t extent) {
    const uint64_t indexes[] = {1, a->block, b->block};

    for (unsigned i = 0; i < COUNT_OF(indexes); i++)
        if (indexes[i] < extent && axis_map_offset(a, indexes[i]) != axis_map_offset(b, indexes[i]))
            return false;
    return true;
}

bool index_map_same(const IndexMap *a, const IndexMap *b, const uint64_t extents[N_AXES]) {
    for (unsigned axis = 0; axis < N_AXES; axis++)
        if (!axis_map_same(&a->axes[axis], &b->axes[axis], extents[axis]))
            return false;
    return true;
}

static void print_operand(Text *text, const char *expression) {
    size_t simple =
        strspn(expression, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.");

    text_printf(text, expression[simple] ? "(%s)" : "%s", expression);
}

static void print_times(Text *text, const char *name, uint64_t number, const char *suffix) {
    if (name) {
        text_printf(text, " * ");
        print_operand(text, name);
    } else if (number != 1) {
        text_printf(text, " * %llu%s", LLU(number), suffix);
    }
}

void index_map_print(Text *text, const IndexMap *map, const AxisNames names[N_AXES]) {
    static const unsigned order[N_AXES] = {AXIS_W, AXIS_Z, AXIS_Y, AXIS_X, CHANNEL_AXIS};
    const char *suffix = map->size > INT32_MAX ? "L" : "", *plus = "";

    for (unsigned i = 0; i < N_AXES; i++) {
        const AxisMap *axis = &map->axes[order[i]];
        const AxisNames *name = &names[order[i]];
        /* A shift and a mask, since a signed index would make a division test its sign. */
        bool shifts = is_power_of_two(axis->block);

        if (!name->index || (axis->stride == 0 && !name->stride))
            continue;
        text_printf(text, "%s", plus);
        plus = " + ";
        if (axis->block) {
            text_printf(text, "(");
            print_operand(text, name->index);
            text_printf(text, " %s %llu)", shifts ? ">>" : "/",
                        shifts ? LLU(__builtin_ctzll(axis->block)) : axis->block);
            print_times(text, name->block_stride, axis->block_stride, suffix);
            text_printf(text, " + (");
        }
        print_operand(text, name->index);
        if (axis->block)
            text_printf(text, " %c %llu)", shifts ? '&' : '%', LLU(axis->block - shifts));
        print_times(text, name->stride, axis->stride, suffix);
    }
    if (!*plus)
        text_printf(text, "0");
}
