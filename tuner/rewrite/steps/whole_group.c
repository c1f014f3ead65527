/* The block step for a kernel whose work-items cooperate: one work-item does a whole group of the
 * application's, in lockstep. A barrier is then the end of one loop over the group and the start of
 * the next. It is for CPUs. */
#include "tuner/rewrite/steps/draft.h"

bool recipe_takes_whole_groups(const OrdinaryRecipe *recipe, const Subject *subject) {
    for (unsigned axis = 0; axis < 3 && subject->analysis.whole_groups; axis++)
        if (MAX(recipe->block[axis], 1) != subject->launch->local[axis] || recipe->local[axis] > 1)
            return false;
    return subject->analysis.whole_groups && recipe->manner == BLOCK_LOCKSTEP && !recipe->swap_axes;
}

static Node *group_run(const Draft *draft, const Node *body, const Simplifier *how,
                       Variable *const groups[3], const Range box[3], Variable *const members[3]) {
    Node *item = item_specialise(body, how, groups, box);
    LaneAxis axes[3];

    for (unsigned axis = 0; axis < 3; axis++) {
        unsigned size = draft->launch->local[axis];
        axes[axis] = (LaneAxis){members[axis], node_number(members[axis]->type, 0),
                                node_number(type_int, size), size, 1};
    }
    Node *run = lanes_expand(item, axes, false), *barrier = tree_find_call(run, CALL_BARRIER);
    if (barrier)
        refuse("not every work-item can be shown to reach the barrier at %s",
               place_text(barrier->place));
    return run;
}

void whole_group_apply(Draft *draft) {
    const KernelLaunch *launch = draft->launch;
    Simplifier how = {.unroll_turns = 32,
                      .unroll_nodes = 12000,
                      .spells_out = true,
                      .on_access = layout_access,
                      .context = draft};
    Variable *groups[3], *members[3];
    Range all[3], interior[3];
    Node *inside = NULL;

    tree_survey(draft->kernel.body);
    for (unsigned axis = 0; axis < 3; axis++) {
        groups[axis] = member_id(draft, false, axis);
        members[axis] = member_id(draft, true, axis);
        all[axis] = *groups[axis]->bounds;
        Node *start = node_binary(node_variable(groups[axis]), "*",
                                  node_number(groups[axis]->type, launch->local[axis]));
        draft->ids[axis]->replacement = node_offset(
            node_binary(start, "+", node_variable(members[axis])), launch->offset[axis]);
        draft->variant.global[axis] = all[axis].most + 1;
        draft->variant.local[axis] = 1;
    }
    Node *body = tree_copy(draft->kernel.body);
    interior_find(body, &how, groups, interior);
    Node *work = group_run(draft, body, &how, groups, interior, members);
    if (memcmp(interior, all, sizeof all) != 0) {
        for (unsigned axis = 0; axis < 3; axis++)
            inside = node_and(inside, node_between(node_variable(groups[axis]), interior[axis]));
        how.unroll_nodes /= 4;
        work = node_if(inside, work, group_run(draft, body, &how, groups, all, members));
    }
    draft->kernel.body = BLOCK(draft->preamble, work);
    draft->kernel.attributes = "";
    draft->variant.own_local = false;
    draft->variant.same_local = true;
}
