#include "daemon/jobs/problem_cursor.h"

#include "daemon/answers/answers.h"
#include "daemon/answers/listings.h"
#include "daemon/jobs/catalogue.h"

#include <string.h>

static int next_of_device(ProblemCursor *cursor, Store *store, const Config *config,
                          const Device *device, Problem *ret) {
    if (cursor->row <= cursor->end) {
        int r = list_next_problem(store, device, cursor->pattern, cursor->stale_only, &cursor->row,
                                  ret);

        if (r < 0 || (r > 0 && cursor->row <= cursor->end))
            return r;
        cursor->row = INT64_MAX;
    }
    while (cursor->catalogue && catalogue_problem(config, device, cursor->entry++, ret)) {
        if (cursor->pattern && strcmp(cursor->pattern, ret->pattern) != 0)
            continue;
        json_auto_t *stored = problem_result(store, ret, device);
        if (!stored)
            return 1;
    }
    return 0;
}

int problem_cursor_next(ProblemCursor *cursor, Store *store, const Survey *survey,
                        const Config *config, const Device **ret_device, Problem *ret_problem) {
    for (; cursor->device < survey->n_devices; cursor->device++) {
        *ret_device = &survey->devices[cursor->device];
        if (survey_is_delegate(survey, config, &cursor->ref, cursor->unasked, *ret_device)) {
            int r = next_of_device(cursor, store, config, *ret_device, ret_problem);

            if (r != 0)
                return r;
        }
        cursor->row = 0;
        cursor->entry = 0;
    }
    return 0;
}
