#include "tuner/rewrite/values/interior.h"

#include "tuner/rewrite/passes/passes.h"

/* Settling one test can uncover the next. */
#define MAX_ROUNDS 6

typedef struct {
    Variable *const *ids;
    Wide extent[3];
    Range box[3];
    bool changed;
} Search;

static Search *search;

void interior_reset(void) {
    search = NULL;
}

/* Takes the larger side of the test, if at least half of the axis is left. */
static bool axis_narrow(unsigned axis, const Form *form, Term term) {
    Range rest = form_range(form_add(form, -1, &(Form){.terms = {&term, 1}}));
    Range *box = &search->box[axis], low = *box, high = *box;

    if (term.factor < 0)
        rest = (Range){-rest.most - 1, -rest.least - 1};
    high.least = MAX(box->least, -divide_down(rest.least, wide_size(term.factor)));
    low.most = MIN(box->most, divide_down(-rest.most - 1, wide_size(term.factor)));
    Range side = high.most - high.least >= low.most - low.least ? high : low;
    if (2 * (side.most - side.least + 1) < search->extent[axis])
        return false;
    search->changed |= side.least != box->least || side.most != box->most;
    *box = side;
    return true;
}

void interior_settle(const Form *form) {
    for (unsigned axis = 3; search && axis-- > 0;)
        EACH (term, form->terms)
            if (term->atom->variable == search->ids[axis] && axis_narrow(axis, form, *term))
                return;
}

Node *item_specialise(const Node *item, const Simplifier *how, Variable *const ids[3],
                      const Range box[3]) {
    Node *copy = tree_copy(item);
    const Range *whole[3];

    for (unsigned axis = 0; axis < 3; axis++) {
        whole[axis] = ids[axis]->bounds;
        ids[axis]->bounds = NEW(Range, box[axis].least, box[axis].most);
    }
    simplify(copy, how);
    for (unsigned axis = 0; axis < 3; axis++)
        ids[axis]->bounds = whole[axis];
    exits_restructure(copy);
    prune(copy);
    return copy;
}

void interior_find(const Node *item, const Simplifier *how, Variable *const ids[3], Range ret[3]) {
    Search *own = NEW(Search, .ids = ids, .changed = true);

    for (unsigned axis = 0; axis < 3; axis++) {
        own->box[axis] = *ids[axis]->bounds;
        own->extent[axis] = own->box[axis].most - own->box[axis].least + 1;
    }
    search = own;
    for (unsigned round = 0; own->changed && round < MAX_ROUNDS; round++) {
        own->changed = false;
        item_specialise(item, how, ids, own->box);
    }
    search = NULL;
    memcpy(ret, own->box, sizeof own->box);
}
