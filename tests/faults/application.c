/* Asks about the tests' small problem on this process's first device, as an application would, and
 * prints the answer's source, vector width and note. */
#include "client/layouttune.h"

#include <stdio.h>

int main(void) {
    static const char *const sources[] = {"measured", "estimated", "stale", "default"};
    ltune_problem *problem = NULL;
    ltune_answer *answer = NULL;
    cl_platform_id platform;
    cl_device_id device;

    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 1;
    if (ltune_problem_new("map", LTUNE_F32, 1, 2, (uint64_t[]){64, 16}, &problem) ||
        ltune_problem_set_storages(problem, LTUNE_BUFFER) ||
        ltune_problem_set_vector_widths(problem, 1 | 4) || ltune_query(problem, device, &answer)) {
        fprintf(stderr, "%s\n", ltune_error());
        return 1;
    }
    printf("%s\n%u\n%s\n", sources[ltune_answer_source(answer)], ltune_answer_vector_width(answer),
           ltune_answer_note(answer));
    ltune_answer_free(answer);
    ltune_problem_free(problem);
    return 0;
}
