/* Problems and answers, as the files of this folder share them. */
#pragma once

#include "client/library/array/array.h"
#include "client/library/query/answer.h"

#define MAX_PIPELINE_STAGES 16

typedef struct {
    char pattern[NAME_SIZE];
    Workload *own; /* from the application's source, or NULL */
    unsigned weight;
} ProblemStage;

struct ltune_problem {
    Format format;
    Constraints accept;
    unsigned features;
    uint64_t passes;
    const char *effort; /* NULL for the daemon's */
    unsigned budget_ms;
    bool accept_noisy;
    json_t *baseline; /* or NULL */
    unsigned n_stages;
    ProblemStage stages[MAX_PIPELINE_STAGES];
};

DEFINE_CLEANUP(ltune_problem *, ltune_problem_free)
DEFINE_CLEANUP(ltune_answer *, ltune_answer_free)

/* The stage's own workload or its built-in. NULL if only a daemon can know it. */
const Workload *stage_workload(const ProblemStage *stage);
bool all_stages_known(const ltune_problem *problem);
Problem stage_problem(const ltune_problem *problem, unsigned stage);

/* The parameters of Query, and those of Tune, which carry the application's source. */
void query_print(Text *text, const ltune_problem *problem, const Device *device, bool brief);
json_t *tune_parameters(const ltune_problem *problem, const Device *device, bool background);

/* The rule of thumb, and a recipe's JSON or, for NULL, plain. Both are LTUNE_DEFAULT. */
int answer_from_default(const ltune_problem *problem, const Device *device, ltune_answer **ret);
int answer_from_recipe(const ltune_problem *problem, const Device *device, const char *recipe,
                       ltune_answer **ret);

/* A daemon's Answer. Fails if it does not hold for this problem on the device as seen from here. */
int answer_from_reply(const ltune_problem *problem, const Device *device, const json_t *reply,
                      ltune_answer **ret);

/* Each stage's note is this and then its workload's warnings. */
void answer_set_note(ltune_answer *answer, const char *note);

/* Makes a plan, and a workload with no source to go with it, from what an Answer or StageAnswer
 * says of its arrays and kernels. `first_layout` is the Answer's layout. */
int plan_from_name(const Problem *problem, const Device *device, const json_t *stage,
                   const json_t *first_layout, Workload **ret_workload, Plan *ret);
