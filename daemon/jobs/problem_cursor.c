#include "daemon/jobs/problem_cursor.h"

#include "daemon/answers/answers.h"
#include "daemon/answers/listings.h"
#include "daemon/jobs/catalogue.h"

static int walk_device(ProblemCursor *walk, Store *store, const Config *config,
                       const Device *device, Problem *ret) {
    if (walk->cursor <= walk->end) {
        int r = list_next_problem(store, device, walk->stale_only, &walk->cursor, ret);

        if (r < 0 || (r > 0 && walk->cursor <= walk->end))
            return r;
        walk->cursor = INT64_MAX;
    }
    while (walk->catalogue && catalogue_problem(config, device, walk->entry++, ret)) {
        json_auto_t *stored = problem_result(store, ret, device);

        if (!stored)
            return 1;
    }
    return 0;
}

int problem_cursor_next(ProblemCursor *walk, Store *store, const Survey *survey,
                        const Config *config, const Device **ret_device, Problem *ret_problem) {
    for (; walk->device < survey->n_devices; walk->device++) {
        *ret_device = &survey->devices[walk->device];
        if (survey_is_delegate(survey, config, &walk->ref, walk->unasked, *ret_device)) {
            int r = walk_device(walk, store, config, *ret_device, ret_problem);

            if (r != 0)
                return r;
        }
        walk->cursor = 0;
        walk->entry = 0;
    }
    return 0;
}
