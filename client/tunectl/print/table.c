#include "client/tunectl/print/table.h"

#include <math.h>
#include <string.h>

#define MAX_COLUMNS 16
#define GAP 2
#define BAR_COLUMNS 16
#define LEAST_BAR_COLUMNS 5
#define LONGEST_KEPT_WORD 20

typedef struct {
    const char *text;
    Style style;
    unsigned permille; /* above 0 for a bar */
} Cell;

/* A table can have a million cells, so they lie packed: a style, two bytes of permille, and the
 * escaped text with its NUL. */
#define CELL_HEAD_BYTES 3

struct Table {
    unsigned n_columns, widths[MAX_COLUMNS], heading_widths[MAX_COLUMNS];
    unsigned word_widths[MAX_COLUMNS]; /* narrower than this, a word would be split */
    bool right[MAX_COLUMNS], whole[MAX_COLUMNS], has_headings;
    char *cells; /* the headings, then the rows */
    size_t n_cells, size, capacity;
};

static unsigned longest_word_columns(const char *text) {
    unsigned longest = 0;

    for (size_t size; *text; text += size + strspn(text + size, " ")) {
        size = strcspn(text, " ");
        longest = MAX(longest, text_columns(text, size));
    }
    return MIN(longest, LONGEST_KEPT_WORD);
}

static void cell_add(Table *table, Cell cell) {
    CLEANUP(free) char *text = text_escape(cell.text, "");
    size_t length = strlen(text), end = table->size + CELL_HEAD_BYTES + length + 1;
    unsigned *widths = table->n_cells < table->n_columns ? table->heading_widths : table->widths;
    unsigned column = table->n_cells++ % table->n_columns;
    unsigned word = cell.permille ? LEAST_BAR_COLUMNS : longest_word_columns(text);

    if (end > table->capacity) {
        table->capacity = 2 * end;
        table->cells = allocated(realloc(table->cells, table->capacity));
    }
    char head[CELL_HEAD_BYTES] = {(char)cell.style, (char)(cell.permille / 100),
                                  (char)(cell.permille % 100)};
    memcpy(mempcpy(table->cells + table->size, head, sizeof head), text, length + 1);
    table->size = end;
    widths[column] = MAX(widths[column], text_columns(text, length));
    table->word_widths[column] = MAX(table->word_widths[column], word);
}

static Cell cell_next(const char **cursor) {
    const char *head = *cursor, *text = head + CELL_HEAD_BYTES;

    *cursor = text + strlen(text) + 1;
    return (Cell){text, (Style)head[0], (unsigned)(head[1] * 100 + head[2])};
}

Table *table_new(const char *headings) {
    Table *table = allocated(calloc(1, sizeof *table));
    Phrase copy = phrase("%s", headings);

    for (char *rest = copy.text; rest;) {
        const char *heading = strsep(&rest, "|");

        table->right[table->n_columns] = *heading == '>';
        table->whole[table->n_columns++] = *heading == '=';
        heading += strspn(heading, ">=");
        table->has_headings |= *heading != '\0';
        table_add(table, DIM, heading);
    }
    return table;
}

void table_free(Table *table) {
    free(table->cells);
    free(table);
}

void table_add(Table *table, Style style, const char *text) {
    cell_add(table, (Cell){text, style, 0});
}

void table_add_bar(Table *table, Style style, double share) {
    unsigned permille = (unsigned)lround(fmin(fmax(1000 * share, 1), 1000));

    cell_add(table, (Cell){phrase_bar(1, BAR_COLUMNS).text, style, permille});
}

void table_add_fact(Table *table, const char *label, Style style, const char *text) {
    table_add(table, DIM, label);
    table_add(table, style, text);
}

/* The column with the most gives way first, and any that can wrap between words before the rest. */
static unsigned column_excess(const Table *table, const unsigned *widths, unsigned column) {
    if (table->whole[column] && widths[column] <= PAGE_COLUMNS / 2)
        return 0;
    return widths[column] + (widths[column] > table->word_widths[column] ? PAGE_COLUMNS : 0);
}

static void widths_choose(const Table *table, unsigned widths[MAX_COLUMNS]) {
    for (unsigned i = 0; i < table->n_columns; i++)
        widths[i] = table->widths[i] ? MAX(table->widths[i], table->heading_widths[i]) : 0;
    for (;;) {
        unsigned total = 0, widest = 0;

        for (unsigned i = 0; i < table->n_columns; i++) {
            total += widths[i] ? GAP + widths[i] : 0;
            if (column_excess(table, widths, i) > column_excess(table, widths, widest))
                widest = i;
        }
        if (total <= PAGE_COLUMNS)
            return;
        widths[widest]--;
    }
}

static void row_print(const Table *table, const Cell *row, const unsigned widths[MAX_COLUMNS]) {
    size_t done[MAX_COLUMNS] = {0};

    for (bool more = true; more; putchar('\n')) {
        unsigned owed = 0; /* spaces wait for text, so that no line ends in them */

        more = false;
        for (unsigned i = 0; i < table->n_columns; i++) {
            if (!widths[i])
                continue;
            Phrase bar = phrase_bar(row[i].permille / 1000.0, widths[i]);
            const char *text = (row[i].permille ? bar.text : row[i].text) + done[i];
            size_t size = text_fit(text, widths[i]);
            unsigned spare = widths[i] - text_columns(text, size);

            owed += GAP + (table->right[i] ? spare : 0);
            if (size) {
                printf("%*s", (int)owed, "");
                text_write(stdout, row[i].style, text, size);
                owed = 0;
            }
            owed += table->right[i] ? 0 : spare;
            size += strspn(text + size, " ");
            done[i] += size;
            more |= text[size] != '\0';
        }
    }
}

void table_print(const Table *table) {
    unsigned widths[MAX_COLUMNS] = {0};

    if (table->n_cells == table->n_columns)
        return;
    widths_choose(table, widths);
    const char *cursor = table->cells;
    for (size_t i = 0; i < table->n_cells / table->n_columns; i++) {
        Cell row[MAX_COLUMNS];

        for (unsigned column = 0; column < table->n_columns; column++)
            row[column] = cell_next(&cursor);
        if (i > 0 || table->has_headings)
            row_print(table, row, widths);
    }
}
