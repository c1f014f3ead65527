/* What each of the language's functions does. The parser knows no others. */
#include "tuner/rewrite/parse/unit.h"

static const struct {
    CallKind kind;
    const char *prefix;
} kinds[] = {
    {CALL_GRID, "get_global_"},      {CALL_GRID, "get_work_dim"},
    {CALL_PURE, "get_image_"},       {CALL_GROUP, "get_"},
    {CALL_BARRIER, "barrier"},       {CALL_BARRIER, "work_group_"},
    {CALL_BARRIER, "sub_group_"},    {CALL_BARRIER, "intel_"},
    {CALL_BARRIER, "async_"},        {CALL_BARRIER, "wait_group_events"},
    {CALL_FENCE, "mem_fence"},       {CALL_FENCE, "read_mem_fence"},
    {CALL_FENCE, "write_mem_fence"}, {CALL_FENCE, "atomic_work_item_fence"},
    {CALL_ATOMIC, "atom"},           {CALL_PRINTS, "printf"},
    {CALL_READS, "read_image"},      {CALL_READS, "vload"},
    {CALL_READS, "prefetch"},        {CALL_WRITES, "write_image"},
};

CallKind builtin_kind(const Node *call) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (starts_with(call->text, kinds[i].prefix))
            return kinds[i].kind;
    if (starts_with(call->text, "__"))
        refuse("the call of `%s` at %s cannot be followed", call->text, place_text(call->place));
    EACH (argument, call->kids)
        if ((*argument)->type->kind == TYPE_POINTER)
            return CALL_WRITES;
    return CALL_PURE;
}
