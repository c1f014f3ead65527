#include "tuner/rewrite/values/internal.h"

typedef struct {
    Variable *variable;
    const Form *before;
} Change;

static LIST(Change) changes;

void simplifier_reset(void) {
    changes.items = NULL;
    changes.count = 0;
    knowledge_reset();
    interior_reset();
}

Mark state_mark(void) {
    return (Mark){changes.count, knowledge_mark()};
}

void state_restore(Mark mark) {
    while (changes.count > mark.changes) {
        const Change *change = &changes.items[--changes.count];
        change->variable->value = change->before;
    }
    knowledge_forget(mark.knowledge);
}

bool variable_is_followed(const Variable *variable) {
    const Type *type = variable->type;
    return type->kind == TYPE_INTEGER && type->space == SPACE_PRIVATE && !type->is_volatile &&
           !variable->addressed;
}

void variable_set(Variable *variable, const Form *value) {
    APPEND(changes, (Change){variable, variable->value});
    variable->value = value;
}

Range variable_range(Variable *variable) {
    if (variable->bounds && !variable->value)
        return *variable->bounds;
    const Form *value = variable->value ? form_within(variable->value, variable->type) : NULL;
    return value ? form_range(value) : type_range(variable->type);
}

const Form *variable_value(Variable *variable) {
    if (!variable->value || !form_is_current(variable->value))
        variable_set(variable, form_of_variable(variable, variable_range(variable), NULL));
    return variable->value;
}

void variables_forget(Variables variables) {
    EACH (variable, variables)
        variable_set(*variable, NULL);
}

Variables variables_assigned(const Node *node) {
    Variables variables = {0};

    tree_assigned(node, &variables);
    return variables;
}
