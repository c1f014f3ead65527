/* The daemons' results in reading order. There can be 100,000, and as JSON trees they would take a
 * gigabyte, so each is reduced to a text as it arrives. */
#pragma once

#include "client/tunectl/connect/daemons.h"

#include <stdio.h>

typedef struct {
    char *key;  /* result_key(), so it starts with the model */
    char *text; /* NULL if it is in the list's file */
    off_t offset;
    char source_hash[HASH_TEXT_SIZE];
    bool stale, tie;
    unsigned arrival;
    double gain, unix_seconds;
} ListedResult;

/* Declare it as `CLEANUP(result_list) ResultList list = {0};`. */
typedef struct {
    ListedResult *items;
    size_t count, capacity, text_bytes;
    FILE *file; /* for the texts that are too many to keep in memory */
} ResultList;

void result_list_at_exit(ResultList *list);

/* What to keep of a Result. The list frees it. */
typedef char *ResultText(const json_t *result);
ResultText result_to_json_text;

/* ListResults for the inventory's devices. Unless the filters ask for the history, each model and
 * problem appears once, with the winner that a query would get. */
int result_list_fetch(const Daemons *daemons, json_t *filters, const json_t *inventory,
                      ResultText *to_text, ResultList *ret);

/* For results from elsewhere: add them all, and then sort. */
int result_list_add(ResultList *list, const json_t *result, ResultText *to_text);
void result_list_sort(ResultList *list);

/* The caller frees either. */
int result_list_text(const ResultList *list, const ListedResult *item, char **ret);
int result_list_json(const ResultList *list, const ListedResult *item, json_t **ret);

/* The index of the first item whose key does not come before this one. */
size_t result_list_find(const ResultList *list, const char *key);

bool listed_result_is_for(const ListedResult *item, const json_t *device);

/* Names a result's model and problem, whatever its driver and source. The caller frees it. */
char *result_key(const json_t *result);
