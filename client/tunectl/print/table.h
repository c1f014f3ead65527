/* Aligned columns that fit the page: the widest ones wrap, and empty ones are left out. */
#pragma once

#include "client/tunectl/print/terminal.h"

typedef struct Table Table;

/* Headings are separated by '|'. One that starts with '>' aligns its column right, and one that
 * starts with '=' has names to copy, which wrap only if nothing else helps. */
Table *table_new(const char *headings);
void table_free(Table *table);
DEFINE_CLEANUP(Table *, table_free)

/* Fills the next cell, row by row. */
void table_add(Table *table, Style style, const char *text);

/* A cell with a bar that fills `share` of its column, however narrow that gets. */
void table_add_bar(Table *table, Style style, double share);

/* A row of a table whose headings are "|". */
void table_add_fact(Table *table, const char *label, Style style, const char *text);

/* Prints nothing if there is no row. */
void table_print(const Table *table);
