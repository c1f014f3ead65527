/* Apart from array.c, so that the worker links no query code. */
#include "client/library/array/array.h"
#include "client/library/array/copier.h"
#include "client/library/query/answer.h"

int ltune_array_new(cl_command_queue queue, const ltune_answer *answer, const char *name,
                    ltune_array **ret_array) {
    if (!queue || !answer || !ret_array)
        return fail(EINVAL, "an array needs a queue, an answer and ret_array, but one is NULL");

    const Plan *plan = answer_plan(answer);
    int index = name ? workload_find_array(plan->workload, name) : (int)plan->workload->first_input;

    TRY(index);
    TRY(array_new(queue, &plan->layouts[index], NULL, ret_array));
    (*ret_array)->transfer = plan->recipe.transfer;
    (*ret_array)->pinned = plan->recipe.pinned;
    copier_use_cache((*ret_array)->copier);
    return 0;
}
