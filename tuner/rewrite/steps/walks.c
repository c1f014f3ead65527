/* How a kernel walks its arrays. It only guides the search, so it takes all of the launch's values
 * as they are, and looks at the interior of the grid. */
#include "tuner/rewrite/steps/draft.h"

#define MAX_RECORD_BYTES 256
#define LEAST_ROW_BYTES 32

typedef struct {
    Subject *subject;
    const Draft *draft;
    bool seen[LAUNCH_MAX_ARGUMENTS];
    unsigned depth[LAUNCH_MAX_ARGUMENTS];
} Walks;

/* How much the form grows when the variable grows by one, mostly. */
static int64_t slope(const Form *form, const Variable *variable, bool of_id) {
    Wide sum = 0;

    EACH (term, form->terms) {
        const Atom *atom = term->atom;
        int64_t own = atom->variable == variable;
        if (atom->start && !own && of_id)
            own = slope(atom->start, variable, of_id);
        else if (atom->sign)
            own = slope(atom->operands[0], variable, of_id);
        else if (!own && of_id && !(atom->variable && atom->variable->bounds))
            return STRIDE_UNKNOWN;
        if (own == STRIDE_UNKNOWN || (atom->sign && equal(atom->sign, "*") && own))
            return STRIDE_UNKNOWN;
        /* A quotient stays as it is from most work-items to the next. */
        if (atom->sign && equal(atom->sign, "/"))
            own /= atom->operands[1]->constant;
        sum += own * term->factor;
    }
    return wide_size(sum) < INT64_MAX ? (int64_t)sum : STRIDE_UNKNOWN;
}

/* In a[x * n + y], y is contiguous even if n comes from a struct or from memory. */
static int64_t stride_along(const Form *offset, const Draft *draft, unsigned axis, Wide bytes) {
    int64_t stride = slope(offset, draft->ids[axis], true);

    EACH (term, offset->terms)
        if (stride == STRIDE_UNKNOWN && axis > 0 && term->atom->variable == draft->ids[axis] &&
            term->factor == bytes)
            return (int64_t)bytes;
    return stride;
}

/* Keeps the shortest, in order. */
static void row_add(ArgumentAnalysis *array, uint64_t bytes) {
    for (unsigned i = 0; i < array->row_count; i++) {
        uint64_t other = array->row_bytes[i];
        if (other == bytes)
            return;
        array->row_bytes[i] = MIN(other, bytes);
        bytes = MAX(other, bytes);
    }
    if (array->row_count < MAX_ROW_LENGTHS)
        array->row_bytes[array->row_count++] = bytes;
}

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    return b ? common_divisor(b, a % b) : a;
}

static void lengths_note(ArgumentAnalysis *array, const Form *offset) {
    uint64_t record = 0;

    EACH (term, offset->terms)
        record = common_divisor(wide_size(term->factor), record);
    if (record > MAX_RECORD_BYTES || record <= array->unit_bytes)
        record = 0;
    if (!array->record_bytes)
        array->record_bytes = record;
    EACH (term, offset->terms)
        if (wide_size(term->factor) > MAX(MAX(record, array->access_bytes), LEAST_ROW_BYTES - 1))
            row_add(array, wide_size(term->factor));
}

static Node *access_note(const Simplifier *simplifier, Node *access, const Form *offset) {
    Walks *walks = simplifier->context;
    unsigned i = parameter_index(walks->draft->kernel.parameters, access->variable);
    ArgumentAnalysis *array = &walks->subject->analysis.arguments[i];

    if (!offset)
        return access;
    lengths_note(array, offset);
    int64_t across = slope(offset, walks->draft->ids[0], true), before = array->stride_bytes[0];
    bool wider =
        across != STRIDE_UNKNOWN && (before == STRIDE_UNKNOWN || llabs(across) > llabs(before));
    if (walks->seen[i] &&
        (simplifier->depth < walks->depth[i] || (simplifier->depth == walks->depth[i] && !wider)))
        return access;
    walks->seen[i] = true;
    walks->depth[i] = simplifier->depth;
    for (unsigned axis = 0; axis < 3; axis++)
        array->stride_bytes[axis] = stride_along(offset, walks->draft, axis, array->element_bytes);
    int64_t down = simplifier->counter ? slope(offset, simplifier->counter->variable, false)
                   : simplifier->depth ? STRIDE_UNKNOWN
                                       : 0;
    bool known = down != STRIDE_UNKNOWN && llabs(down) <= INT32_MAX;
    array->loop_stride_bytes = known ? down * (int64_t)simplifier->step : STRIDE_UNKNOWN;
    return access;
}

static void walks_follow(void *context) {
    Subject *subject = context;
    OrdinaryRecipe *recipe = NEW(OrdinaryRecipe, .block = {2}, .manner = BLOCK_LOCKSTEP);
    Simplifier how = block_simplifier(recipe);
    Range box[3];

    for (unsigned i = 0; i < subject->analysis.argument_count; i++)
        recipe->constants |= subject->analysis.arguments[i].integer ? bit(i) : 0;
    Draft *draft = draft_new(subject, recipe);
    constants_apply(draft);
    if (subject->analysis.steps[REWRITE_WORK_GROUP].allowed)
        group_release(draft);
    grid_fix(draft);
    vectors_split(draft->kernel.body, true);
    interior_find(draft->kernel.body, &how, draft->ids, box);
    Node *item = item_specialise(draft->kernel.body, &how, draft->ids, box);
    subject->analysis.loops =
        lanes_share_loop(item, draft->ids[0]) ||
        (subject->launch->dimensions > 1 && lanes_share_loop(item, draft->ids[1]));
    item_specialise(item,
                    &(Simplifier){.on_access = access_note,
                                  .context = NEW(Walks, .subject = subject, .draft = draft)},
                    draft->ids, box);
}

void walks_analyse(Subject *subject) {
    for (unsigned i = 0; i < subject->analysis.argument_count; i++) {
        ArgumentAnalysis *array = &subject->analysis.arguments[i];
        for (unsigned axis = 0; axis < 3; axis++)
            array->stride_bytes[axis] = STRIDE_UNKNOWN;
        array->loop_stride_bytes = STRIDE_UNKNOWN;
        if (array->element_bytes > array->unit_bytes)
            array->record_bytes = array->element_bytes;
    }
    if (subject->launch)
        attempt(walks_follow, subject);
}
