/* The syntax tree that the steps change. A node has one parent; variables are shared. */
#pragma once

#include "tuner/rewrite/tree/type.h"

#include <assert.h>

typedef struct Node Node;
typedef struct Form Form;
typedef LIST(Node *) Nodes;

/* Also the label of a block. The printer makes names unique. */
typedef struct Variable {
    const char *name;
    const Type *type;
    const char *attributes; /* or NULL */
    bool is_global;         /* declared outside any function */
    Node *initial;          /* what a constant or a sampler holds, or NULL */
    const Range *bounds;    /* of an integer that is set once, if its maker knows them */

    /* Set by tree_survey(). */
    unsigned assignments; /* apart from its declaration */
    bool addressed;       /* a pointer to it may exist */

    /* Each belongs to whichever pass is running. */
    const Form *value;
    Node *replacement;
    struct Variable *copy, **lanes;
    const char *printed;
    uint64_t mask;
    bool marked;
} Variable;

typedef LIST(Variable *) Variables;

typedef struct Function {
    const char *name;
    const Type *result;
    Variables parameters;
    Node *body; /* a labelled block. A `return` sets `returned`, and leaves it. */
    Variable *returned;
    bool inlined; /* otherwise it is a function of its arguments alone, and stays as written */
} Function;

typedef enum {
    NODE_NUMBER, /* an integer `value`, spelt `text` unless that is NULL */
    NODE_TEXT,   /* any other constant */
    NODE_VARIABLE,
    NODE_UNARY,  /* text: - + ~ ! */
    NODE_BINARY, /* text: the operator, comma included */
    NODE_ASSIGN, /* text: = += ... */
    NODE_STEP,   /* text: ++ or -- */
    NODE_CHOICE,
    NODE_CAST,
    NODE_CALL, /* text: the name */
    NODE_ADDRESS,
    NODE_TARGET,   /* *pointer */
    NODE_INDEX,    /* pointer, index */
    NODE_MEMBER,   /* text: the name; value: its offset */
    NODE_SWIZZLE,  /* text: xy, s0, lo, ... */
    NODE_VECTOR,   /* (float4)(a, b, c, d) */
    NODE_LIST,     /* {a, b} */
    NODE_LITERAL,  /* (type)list */
    NODE_LABELLED, /* in a list; text: ".x =" */
    NODE_ACCESS, /* the memory of argument `variable` at a byte offset; value: a divisor of that */

    /* Statements. An expression in a block is one too. */
    NODE_BLOCK,   /* variable: its label, or NULL */
    NODE_DECLARE, /* with the initial value, if any */
    NODE_IF,      /* condition, block, block */
    NODE_LOOP,    /* condition, body, block of steps; text: a pragma, an LT_ macro or NULL */
    NODE_DO,      /* condition, body */
    NODE_SWITCH,  /* value, block */
    NODE_CASE,    /* with no kid, the default */
    NODE_BREAK,
    NODE_CONTINUE, /* only until loops_restructure() */
    NODE_LEAVE,    /* goes to the end of the block with the label `variable` */
} NodeKind;

/* What a call does, besides giving a value. */
typedef enum {
    CALL_PURE,
    CALL_READS,
    CALL_GRID,  /* asks about the whole grid: get_global_id, ... */
    CALL_GROUP, /* asks about the work-group: get_local_id, ... */
    CALL_WRITES,
    CALL_ATOMIC,
    CALL_FENCE,
    CALL_BARRIER, /* or anything else that a group does together */
    CALL_PRINTS,
} CallKind;

struct Node {
    NodeKind kind;
    const Type *type; /* of an expression */
    Place place;
    const char *text;
    Wide value;
    Variable *variable;
    Function *function; /* of a call to the program's own function */
    CallKind call;
    Nodes kids;
    bool implicit;  /* a cast that is not printed */
    bool postfix;   /* a step */
    bool unaligned; /* an access that is aligned only as its lanes are */
    bool run_time;  /* a number or a conversion that the original's compiler could not know */
    bool divergent; /* see passes/lanes.c */

    /* During simplify(): an integer's value, modulo its type's range. NULL if it has effects. */
    const Form *form;
};

static inline Node **kid_slot(const Node *node, size_t i) {
    assert(node->kids.items && i < node->kids.count);
    return &node->kids.items[i];
}
#define KID(node, i) (*kid_slot(node, i))

/* Takes its kids, and its place from the first. */
#define NODE(kind, type, text, ...) node_new(kind, type, text, (Node *[]){__VA_ARGS__, NULL})
Node *node_new(NodeKind kind, const Type *type, const char *text, Node *const *kids);
#define BLOCK(...) NODE(NODE_BLOCK, NULL, NULL, __VA_ARGS__)

Variable *variable_new(const char *name, const Type *type);
Node *node_number(const Type *type, Wide value);
/* One that comes from the launch. */
Node *node_fact(const Type *type, Wide value);
Node *node_text(const Type *type, const char *text);
Node *node_variable(Variable *variable);
/* Always written out, so that it means the same anywhere. None if the type is right already. */
Node *node_cast(const Type *type, Node *node);
/* Of operands of one type, int or wider. */
Node *node_binary(Node *left, const char *sign, Node *right);
Node *node_offset(Node *node, Wide addend);
/* Of two conditions, either of which may be NULL. */
Node *node_and(Node *left, Node *right);
Node *node_between(Node *value, Range range);
Node *node_assign(Node *place, Node *value);
Node *node_declare(Variable *variable, Node *initial);       /* `initial` may be NULL */
Node *node_if(Node *condition, Node *then, Node *otherwise); /* `otherwise` may be NULL */
/* for (counter = from; counter < to; counter++), with its declaration, in a block. */
Node *node_count(Variable *counter, Node *from, Node *to, Node *body);
Node *node_index(Node *array, Node *index);
Node *node_lane(Node *vector, unsigned lane);
/* Of a builtin that only gives a value. */
#define CALL(type, name, ...) NODE(NODE_CALL, type, name, __VA_ARGS__)
Node *node_access(Variable *buffer, const Type *type, Node *offset);
/* Declares a variable that holds `value` at the end of `block`, and gives a use of it. */
Node *node_keep(Node *block, const char *name, Node *value);

/* A block with no label gives its statements. */
void block_add(Node *block, Node *statement);

bool node_is(const Node *node, NodeKind kind, const char *texts);
bool node_is_builtin(const Node *node, const char *names);
bool node_is_exit(const Node *node);
bool node_constant(const Node *node, Wide *ret);
Node *node_without_casts(Node *node); /* implicit ones */
/* The variable that a place is, or is a part of; NULL if it is reached through a pointer. */
Variable *node_owner(const Node *place);
/* How many bytes an access touches. */
uint64_t access_bytes(const Node *access);
/* The lanes that a swizzle takes. Returns how many. */
unsigned swizzle_lanes(const Node *swizzle, unsigned ret[16]);

/* The variables and labels that it declares are new in the copy, and those that have a
 * `replacement` are replaced. */
Node *tree_copy(const Node *node);
/* The first node, parents before kids, that passes the test; or NULL. */
Node *tree_find(const Node *node, bool (*test)(const Node *, const void *), const void *context);
Node *tree_find_kind(const Node *node, NodeKind kind);
Node *tree_find_call(const Node *node, CallKind kind);
Node *tree_find_use(const Node *node, const Variable *variable);
/* Kids first. `change` returns the node or its replacement. */
Node *tree_map(Node *node, Node *(*change)(Node *, void *), void *context);
size_t tree_size(const Node *node);
bool tree_has_effects(const Node *node);
bool tree_reads_memory(const Node *node);
bool tree_writes_memory(const Node *node);
bool tree_has_loops(const Node *node);
/* A barrier, a fence, an atomic or volatile global memory; or NULL. */
Node *tree_find_sync(const Node *node);
/* Whether a `break` in it belongs to a statement around it. */
bool tree_breaks_out(const Node *node);

/* The variables that it assigns to, once for each assignment. */
void tree_assigned(const Node *node, Variables *ret);
/* Clears every variable's working fields, and sets `assignments` and `addressed`. */
void tree_survey(Node *node);

/* Higher binds tighter. 0 for anything but a binary operator. */
int operator_rank(const char *sign);
bool operator_is_test(const char *sign);
/* False if the result is undefined. */
bool operator_apply(const char *sign, const Type *type, Wide a, Wide b, Wide *ret);
