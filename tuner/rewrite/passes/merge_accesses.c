/* GPUs' compilers do not join neighbouring loads and stores, since they cannot know the alignment.
 * An offset's form shows it. Here the accesses to one aligned chunk become variables, and the chunk
 * is moved whole. */
#include "tuner/rewrite/passes/passes.h"
#include "tuner/rewrite/values/simplify.h"

#define MAX_CHUNK_BYTES 16
#define WORD_BYTES 4
#define LOADS_UNDER_WAY 32
#define MAX_UNROLLED_NODES 4000

typedef struct {
    Node *access;
    const Form *offset;
    size_t statement;
    bool reads, writes;
    bool taken;
} Use;

typedef struct {
    Variable *buffer;
    uint64_t size_bytes;
    bool written;
    LIST(Use) uses;        /* in the run of statements at hand */
    bool blocked;          /* the run also reaches the buffer in a way that is not among them */
    Nodes *before, *after; /* for each statement of the block */
    bool merged;
} Merger;

typedef struct {
    Wide start; /* the constant of its offset */
    unsigned bytes;
    LIST(Use *) uses;
    Variable *cells[MAX_CHUNK_BYTES]; /* by their first byte */
    unsigned covered, stored, loaded; /* a bit for each byte */
} Chunk;

static bool has_no_place(const Form *form) {
    EACH (term, form->terms) {
        for (unsigned i = 0; i < MAX_OPERANDS && term->atom->operands[i]; i++)
            if (has_no_place(term->atom->operands[i]))
                return true;
        if (term->atom->node)
            return true;
    }
    return false;
}

/* `certain`: the node is evaluated whenever its statement runs. */
static void uses_collect(Merger *m, Node *node, size_t statement, bool certain, bool reads,
                         bool writes) {
    bool lazy = node->kind == NODE_CHOICE || node_is(node, NODE_BINARY, "&& ||");
    bool sets = node->kind == NODE_ASSIGN || node->kind == NODE_STEP;

    if (node->kind == NODE_ACCESS && node->variable == m->buffer) {
        const Form *offset = KID(node, 0)->form;
        const Type *type = node->type;
        bool usable = certain && offset && !has_no_place(offset) && !node->unaligned &&
                      type->kind <= TYPE_VECTOR && !type_is_bool(type) &&
                      !equal(type_lane(type)->name, "half") && type->count != 3 &&
                      form_divide_exactly(offset, type->bytes);
        if (usable)
            APPEND(m->uses, (Use){node, offset, statement, reads, writes, false});
        m->blocked |= !usable;
    }
    for (size_t i = 0; i < node->kids.count; i++) {
        bool place = i == 0 && (sets || node->kind == NODE_SWIZZLE || node->kind == NODE_INDEX);
        bool whole = sets && equal(node->text, "=") && KID(node, 0)->kind == NODE_ACCESS;
        uses_collect(m, KID(node, i), statement,
                     certain && !(lazy && i > 0) && node->kind != NODE_ADDRESS, !place || !whole,
                     place && (sets || writes));
    }
}

static const Type *word_type(void) {
    return type_integer(WORD_BYTES, false);
}

/* main.c declares these names. */
static Node *chunk_access(const Merger *m, const Chunk *chunk, const Node *offset) {
    Type *type = allocate(sizeof *type);

    *type = *(chunk->bytes < WORD_BYTES ? type_integer(chunk->bytes, false)
                                        : type_vector(word_type(), chunk->bytes / WORD_BYTES));
    type->name = format("lt_%s", type->name);
    return node_access(m->buffer, type, tree_copy(offset));
}

static Node *bits_as(const Type *type, Node *bits) {
    if (type->kind == TYPE_INTEGER && bits->type->kind == TYPE_INTEGER)
        return node_cast(type, bits);
    return type_equal(type, bits->type) ? bits
                                        : CALL(type_plain(type), format("as_%s", type->name), bits);
}

static Node *cell_extract(const Node *words, unsigned at, const Type *type) {
    Node *word = node_lane(tree_copy(words), at / WORD_BYTES);

    if (type->bytes == 2 * WORD_BYTES)
        word = NODE(NODE_VECTOR, type_vector(word_type(), 2), NULL, word,
                    node_lane(tree_copy(words), at / WORD_BYTES + 1));
    else if (type->bytes < WORD_BYTES)
        word =
            node_cast(type_integer(type->bytes, false),
                      at % WORD_BYTES
                          ? node_binary(word, ">>", node_number(word_type(), 8 * (at % WORD_BYTES)))
                          : word);
    return bits_as(type, word);
}

static Node *cells_pack(const Chunk *chunk) {
    Node *words[MAX_CHUNK_BYTES / WORD_BYTES] = {0};

    for (unsigned at = 0; at < chunk->bytes; at++) {
        Variable *cell = chunk->cells[at];
        Node **word = &words[at / WORD_BYTES];
        if (cell && cell->type->bytes == 2 * WORD_BYTES) {
            for (unsigned half = 0; half < 2; half++)
                word[half] =
                    node_lane(bits_as(type_vector(word_type(), 2), node_variable(cell)), half);
        } else if (cell) {
            Node *bits = node_cast(
                word_type(), bits_as(type_integer(cell->type->bytes, false), node_variable(cell)));
            *word = *word
                        ? node_binary(*word, "|",
                                      node_binary(bits, "<<",
                                                  node_number(word_type(), 8 * (at % WORD_BYTES))))
                        : bits;
        }
    }
    if (chunk->bytes <= WORD_BYTES)
        return words[0];
    return node_new(NODE_VECTOR, type_vector(word_type(), chunk->bytes / WORD_BYTES), NULL,
                    (Node *[]){words[0], words[1], words[2], words[3], NULL});
}

static void chunk_replace(Merger *m, const Chunk *chunk) {
    const Use *first = chunk->uses.items[0], *last = chunk->uses.items[chunk->uses.count - 1];
    Node *before = BLOCK(NULL), *words = NULL;
    Node *offset =
        node_offset(tree_copy(KID(first->access, 0)), chunk->start - first->offset->constant);
    unsigned all = (1U << chunk->bytes) - 1;

    if (chunk->stored)
        offset = node_keep(before, "offset", offset);
    if (chunk->loaded)
        words =
            node_keep(before, format("%s_words", m->buffer->name),
                      NODE(NODE_CAST, type_vector(word_type(), MAX(chunk->bytes / WORD_BYTES, 1)),
                           NULL, chunk_access(m, chunk, offset)));
    for (unsigned at = 0; at < chunk->bytes; at++) {
        Variable *cell = chunk->cells[at];
        if (cell)
            block_add(before,
                      node_declare(cell, words ? cell_extract(words, at, cell->type) : NULL));
        if (cell && chunk->stored >> at & 1 && chunk->stored != all)
            APPEND(
                m->after[last->statement],
                node_assign(node_access(m->buffer, cell->type, node_offset(tree_copy(offset), at)),
                            node_variable(cell)));
    }
    if (chunk->stored == all)
        APPEND(m->after[last->statement],
               node_assign(chunk_access(m, chunk, offset), cells_pack(chunk)));
    APPEND(m->before[first->statement], before);
    EACH (use, chunk->uses) {
        *(*use)->access = *node_variable(chunk->cells[(*use)->offset->constant - chunk->start]);
        (*use)->taken = true;
    }
    m->merged = true;
}

/* False if two accesses overlap without being the same. */
static bool chunk_gather(const Merger *m, Chunk *chunk, const Form *terms) {
    unsigned replaced = 0; /* by earlier statements */

    EACH (use, m->uses) {
        const Type *type = use->access->type;
        Wide at = use->offset->constant - chunk->start;
        if (use->taken || !form_same_terms(use->offset, terms) || at + type->bytes <= 0 ||
            at >= chunk->bytes)
            continue;
        if (at < 0 || type->bytes >= chunk->bytes)
            return false;
        unsigned bits = ((1U << type->bytes) - 1) << at;
        if (chunk->cells[at] ? !type_equal(chunk->cells[at]->type, type) : chunk->covered & bits)
            return false;
        if (!chunk->cells[at])
            chunk->cells[at] = variable_new(format("%s_part", m->buffer->name), type_plain(type));
        chunk->covered |= bits;
        if (chunk->uses.count &&
            chunk->uses.items[chunk->uses.count - 1]->statement < use->statement)
            replaced = chunk->stored;
        chunk->loaded |= use->reads ? bits & ~replaced : 0;
        chunk->stored |= use->writes ? bits : 0;
        APPEND(chunk->uses, use);
    }
    return true;
}

/* Bytes that the work-item did not ask for may be loaded only if nobody writes them and the buffer
 * has them. */
static bool chunk_pays(const Merger *m, const Chunk *chunk) {
    unsigned half = chunk->bytes / 2, all = (1U << chunk->bytes) - 1;

    if (!(chunk->covered >> half) || !(chunk->covered & (all >> half)))
        return false;
    return chunk->covered == all || (!m->written && m->size_bytes % chunk->bytes == 0);
}

static void run_merge(Merger *m) {
    EACH (use, m->uses)
        m->blocked |= !form_same_terms(use->offset, m->uses.items[0].offset);
    for (unsigned bytes = MAX_CHUNK_BYTES; bytes > 1 && !(m->written && m->blocked); bytes /= 2)
        EACH (use, m->uses) {
            Chunk chunk = {.start = divide_down(use->offset->constant, bytes) * bytes,
                           .bytes = bytes};
            if (!use->taken &&
                form_divide_exactly(form_shift(use->offset, -use->offset->constant), bytes) &&
                chunk_gather(m, &chunk, use->offset) && chunk_pays(m, &chunk))
                chunk_replace(m, &chunk);
        }
    m->uses.count = 0;
    m->blocked = false;
}

static bool is_exit(const Node *node, const void *unused) {
    (void)unused;
    return node_is_exit(node) || node->kind == NODE_CASE;
}

static void block_merge(Merger *m, Node *block) {
    Nodes statements = block->kids;

    m->before = allocate(statements.count * sizeof(Nodes));
    m->after = allocate(statements.count * sizeof(Nodes));
    for (size_t i = 0; i < statements.count; i++) {
        Node *node = statements.items[i];
        bool fenced = m->written && tree_find_sync(node);
        if (!fenced && (node->kind < NODE_BLOCK || node->kind == NODE_DECLARE))
            uses_collect(m, node, i, true, true, false);
        else if (fenced || tree_find(node, is_exit, NULL) ||
                 (m->written && tree_find_use(node, m->buffer)))
            run_merge(m);
    }
    run_merge(m);
    block->kids = (Nodes){0};
    for (size_t i = 0; i < statements.count; i++) {
        EACH (node, m->before[i])
            block_add(block, *node);
        block_add(block, statements.items[i]);
        EACH (node, m->after[i])
            block_add(block, *node);
    }
}

static void blocks_merge(Merger *m, Node *node) {
    for (size_t i = 0; i < node->kids.count; i++)
        if (KID(node, i)->kind >= NODE_BLOCK && !(node->kind == NODE_LOOP && i == 2))
            blocks_merge(m, KID(node, i));
    if (node->kind == NODE_BLOCK)
        block_merge(m, node);
}

static Node *offset_note(const Simplifier *simplifier, Node *access, const Form *offset) {
    (void)simplifier;
    KID(access, 0)->form = offset;
    return access;
}

/* NVIDIA's compiler moves a vector of bytes in several parts, but not one of words. */
static Node *small_lanes_mark(const Simplifier *simplifier, Node *access, const Form *offset) {
    const Type *type = access->type;

    if (access->variable == simplifier->context && type->kind == TYPE_VECTOR &&
        type->element->kind == TYPE_INTEGER && type->element->bytes < WORD_BYTES &&
        type->bytes > WORD_BYTES && type->count != 3 && offset && !has_no_place(offset) &&
        form_divide_exactly(offset, type->bytes))
        access->unaligned = true;
    return access;
}

typedef struct {
    Node *body;
    Variable *buffer;
} Split;

/* vload4() and structs go in pieces first, to be joined by their true alignment. */
static void pieces_make(void *context) {
    Split *split = context;

    tree_survey(split->body);
    split->body = tree_copy(split->body);
    simplify(split->body, &(Simplifier){.on_access = small_lanes_mark, .context = split->buffer});
    accesses_split(split->body, split->buffer, UINT32_MAX, false);
}

bool accesses_merge(Node *body, Variable *buffer, uint64_t size_bytes, bool written) {
    Merger m = {.buffer = buffer, .size_bytes = size_bytes, .written = written};
    Split *split = NEW(Split, body, buffer);

    if (attempt(pieces_make, split).allowed)
        *body = *split->body;
    simplify(body, &(Simplifier){.on_access = offset_note});
    blocks_merge(&m, body);
    return m.merged;
}

static unsigned load_count(const Node *node) {
    unsigned count = node->kind == NODE_ACCESS;

    EACH (kid, node->kids)
        count += load_count(*kid);
    return count;
}

static Node *unroll_ask(Node *loop, void *unused) {
    (void)unused;
    if (loop->kind != NODE_LOOP || loop->text || tree_writes_memory(loop) ||
        tree_has_loops(KID(loop, 1)) || tree_find(loop, is_exit, NULL))
        return loop;
    unsigned loads = load_count(loop),
             turns = loads ? power_of_two_below(
                                 MIN(LOADS_UNDER_WAY / loads, MAX_UNROLLED_NODES / tree_size(loop)))
                           : 1;
    loop->text = turns > 1 ? format("unroll %u", turns) : NULL;
    return loop;
}

void loads_overlap(Node *body) {
    tree_map(body, unroll_ask, NULL);
}
