/* A problem's winner before and after: what retune, diff and the report compare. */
#pragma once

#include "client/tunectl/print/phrase.h"

#define DEFAULT_THRESHOLD_PERCENT 10

/* {deviceName, problem, before, after}, compared. Takes two Results. */
json_t *change_new(json_t *before, json_t *after);

/* Adds winnerChanged and slowdownPercent, negative if it got faster, where both sides are there. */
void change_compare(json_t *change);

/* "width 4 -> 8, pitch tight -> odd 128", or "same". */
Phrase change_describe(const json_t *change);

bool change_is_listed(const json_t *change, double threshold_percent);
size_t changes_count_slower(const json_t *changes, double threshold_percent);

/* The changed winners and the slow-downs of each device, then their counts. */
void changes_print(const json_t *changes, double threshold_percent);
