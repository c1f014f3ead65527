/* What the daemon says, from what the store holds. JSON results are the caller's. */
#pragma once

#include "daemon/store/store.h"

#define MAX_STAGES 16

typedef struct {
    Problem problem;
    uint64_t weight;
} Stage;

/* Without a pipeline there is one stage. */
typedef struct {
    Stage stages[MAX_STAGES];
    unsigned n_stages;
    bool pipeline;
    bool brief;      /* the caller derives the rest from the recipe */
    uint64_t passes; /* 0: so many that conversion does not count */
} Question;

/* Reads problem, passes and pipeline from the parameters of Query or Tune. */
int question_from_json(const json_t *parameters, Question *ret);

/* Query's reply. For a caller with another driver, pass a copy of the model's device with that
 * `driver`. With no such device pass NULL, and in `why_no_device` the reply's note. */
int answer_print(Store *store, const Question *question, const Device *device,
                 const char *why_no_device, Text *text, Source *ret_source);
int answer_question(Store *store, const Question *question, const Device *device,
                    const char *why_no_device, json_t **ret_answer, Source *ret_source);

/* GetResult's reply, or -ENOENT. */
int answer_result(Store *store, const Problem *problem, const Device *device, json_t **ret_reply);

/* Whether tuning has nothing to add: the problem is measured, if only on fewer rows. */
bool problem_is_tuned(Store *store, const Problem *problem, const Device *device);

/* The problem's current or else latest stale Result, as a listing shows it; or NULL. */
json_t *problem_result(Store *store, const Problem *problem, const Device *device);

/* Adds to a worker's tune request what the store knows: "problem" with its sourceHash, "workload",
 * "standing", "hint" and "others". `submitted` is a WorkloadText that need not be stored yet, or
 * NULL. -ENOENT if the workload is unknown. */
int problem_fill_request(Store *store, const Problem *problem, json_t *submitted,
                         const Device *device, json_t *request);

/* The layouts that any tune of this problem has to time, so that its pipelines stay measured:
 * `wanted`, which may be NULL, then the stored result's sharedLayouts. NULL if there are none. */
json_t *problem_shared_layouts(Store *store, const Problem *problem, const Device *device,
                               const json_t *wanted);

/* Once every stage is tuned: the contenders that all stages have to time. Returns 1 with them if
 * this stage must be tuned again for that. Otherwise it notes them in the stage's result. */
int pipeline_share_layouts(Store *store, const Question *question, unsigned stage,
                           const Device *device, json_t **ret_layouts);
