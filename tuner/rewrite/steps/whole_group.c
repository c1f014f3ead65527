/* The block step for a kernel whose work-items cooperate. Each of the application's work-groups
 * stays one work-group, of fewer work-items that do more. On a CPU that is one work-item, in
 * lockstep: a barrier is then the end of one loop over the group and the start of the next. */
#include "tuner/rewrite/steps/draft.h"

typedef struct {
    Draft *draft;
    Simplifier how;
    Node *body;
    Variable *groups[3], *members[3];
    LaneAxis axes[3];
    bool unrolled;
} Group;

bool recipe_takes_whole_groups(const OrdinaryRecipe *recipe, const Subject *subject) {
    for (unsigned axis = 0; axis < 3 && subject->analysis.whole_groups; axis++)
        if ((uint64_t)MAX(recipe->block[axis], 1) * MAX(recipe->local[axis], 1) !=
                subject->launch->local[axis] ||
            (recipe->manner == BLOCK_LOCKSTEP && recipe->local[axis] > 1))
            return false;
    return subject->analysis.whole_groups && ordinary_recipe_has_block(recipe) &&
           recipe->manner != BLOCK_LOOP && !recipe->swap_axes;
}

static bool is_divergent_barrier(const Node *node, const void *unused) {
    (void)unused;
    return node->divergent && tree_find_call(node, CALL_BARRIER);
}

static Node *group_run(const Group *g, const Range box[3]) {
    Node *item = item_specialise(g->body, &g->how, g->groups, box);

    if (g->unrolled)
        stores_separate(item);
    Node *run = lanes_expand(item, g->axes, g->unrolled),
         *parted = tree_find(run, is_divergent_barrier, NULL);
    if (parted)
        refuse("not every work-item can be shown to reach the barrier at %s",
               place_text(tree_find_call(parted, CALL_BARRIER)->place));
    return run;
}

static void axis_lay_out(Group *g, unsigned axis) {
    Draft *draft = g->draft;
    const KernelLaunch *launch = draft->launch;
    unsigned size = MAX(draft->recipe->block[axis], 1), workers = launch->local[axis] / size;
    bool spread = draft->recipe->spread && g->unrolled;
    Variable *group = g->groups[axis] = member_id(draft, false, axis),
             *member = g->members[axis] = member_id(draft, true, axis);
    Variable *worker = variable_new(format("worker%u", axis), member->type);
    Node *start =
        node_binary(node_variable(group), "*", node_number(group->type, launch->local[axis]));

    draft->ids[axis]->replacement =
        node_offset(node_binary(start, "+", node_variable(member)), launch->offset[axis]);
    worker->bounds = NEW(Range, 0, workers - 1);
    block_add(draft->preamble,
              node_declare(worker, node_cast(worker->type, grid_query("get_local_id", axis))));
    Node *first =
        node_binary(node_variable(worker), "*", node_number(worker->type, spread ? 1 : size));
    g->axes[axis] =
        (LaneAxis){member, first, node_number(type_int, size), size, spread ? workers : 1};
    draft->variant.global[axis] = launch->global[axis] / size;
    draft->variant.local[axis] = workers;
}

void whole_group_apply(Draft *draft) {
    Group g = {draft, block_simplifier(draft->recipe),
               .unrolled = draft->recipe->manner == BLOCK_UNROLLED};
    Range all[3], interior[3];
    Node *inside = NULL;

    if (!g.unrolled)
        g.how = (Simplifier){.unroll_turns = 32, .unroll_nodes = 12000, .spells_out = true};
    g.how.on_access = layout_access;
    g.how.context = draft;
    tree_survey(draft->kernel.body);
    for (unsigned axis = 0; axis < 3; axis++) {
        axis_lay_out(&g, axis);
        all[axis] = *g.groups[axis]->bounds;
    }
    g.body = tree_copy(draft->kernel.body);
    interior_find(g.body, &g.how, g.groups, interior);
    Node *work = group_run(&g, interior);
    if (memcmp(interior, all, sizeof all) != 0) {
        for (unsigned axis = 0; axis < 3; axis++)
            inside = node_and(inside, node_between(node_variable(g.groups[axis]), interior[axis]));
        g.how.unroll_nodes /= 4;
        work = node_if(inside, work, group_run(&g, all));
    }
    draft->kernel.body = BLOCK(draft->preamble, work);
    draft->kernel.attributes = "";
    draft->variant.own_local = false;
    draft->variant.same_local = true;
}
