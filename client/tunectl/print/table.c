#include "client/tunectl/print/table.h"

#include <string.h>

#define MAX_COLUMNS 16
#define GAP 2
#define BAR_COLUMNS 16

typedef struct {
    char *text;
    Style style;
    double share; /* above 0 for a bar */
} Cell;

struct Table {
    unsigned n_columns;
    bool right[MAX_COLUMNS], has_headings;
    Cell *cells; /* the headings, then the rows */
    size_t n_cells;
};

Table *table_new(const char *headings) {
    Table *table = allocated(calloc(1, sizeof *table));
    Phrase copy = phrase("%s", headings);

    for (char *rest = copy.text; rest;) {
        const char *heading = strsep(&rest, "|");
        bool right = *heading == '>';

        table->right[table->n_columns++] = right;
        table->has_headings |= heading[right] != '\0';
        table_add(table, DIM, heading + right);
    }
    return table;
}

void table_free(Table *table) {
    for (size_t i = 0; i < table->n_cells; i++)
        free(table->cells[i].text);
    free(table->cells);
    free(table);
}

void table_add(Table *table, Style style, const char *text) {
    table->cells = allocated(reallocarray(table->cells, table->n_cells + 1, sizeof(Cell)));
    table->cells[table->n_cells++] = (Cell){text_escape(text, ""), style, 0};
}

void table_add_bar(Table *table, Style style, double share) {
    table_add(table, style, phrase_bar(1, BAR_COLUMNS).text);
    table->cells[table->n_cells - 1].share = share;
}

void table_add_fact(Table *table, const char *label, Style style, const char *text) {
    table_add(table, DIM, label);
    table_add(table, style, text);
}

static void widths_choose(const Table *table, unsigned widths[MAX_COLUMNS]) {
    /* Backwards, so that a heading counts only once its column is known to hold something. */
    for (size_t i = table->n_cells; i-- > 0;) {
        const char *text = table->cells[i].text;
        unsigned *width = &widths[i % table->n_columns];

        if (i >= table->n_columns || *width)
            *width = MAX(*width, text_columns(text, strlen(text)));
    }
    for (;;) {
        unsigned total = 0, widest = 0;

        for (unsigned i = 0; i < table->n_columns; i++) {
            total += widths[i] ? GAP + widths[i] : 0;
            if (widths[i] > widths[widest])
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
            Phrase bar = phrase_bar(row[i].share, widths[i]);
            const char *text = (row[i].share > 0 ? bar.text : row[i].text) + done[i];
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
    for (size_t i = table->has_headings ? 0 : table->n_columns; i < table->n_cells;
         i += table->n_columns)
        row_print(table, &table->cells[i], widths);
}
