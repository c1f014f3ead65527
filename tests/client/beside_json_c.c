/* json-c exports json_object_get and json_object_iter_next, as the library's jansson does. Each
 * side must reach its own. */
#include <json.h>
#include <layouttune.h>
#include <stdio.h>

int main(void) {
    const char *source = "LT_KERNEL(copy, LT_IN(src), LT_OUT(dst)) {}";
    const char *manifest = "{\"arrays\": {\"dst\": {\"channels\": 2}}}";
    const uint64_t shape[] = {64, 8};
    cl_platform_id platform;
    cl_device_id device;
    ltune_problem *problem;
    ltune_answer *answer;

    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) ||
        ltune_problem_new("copy", LTUNE_U8, 1, 2, shape, &problem) ||
        ltune_problem_set_source(problem, source, manifest) ||
        ltune_answer_new(problem, device, NULL, &answer)) {
        fprintf(stderr, "no answer: %s\n", ltune_error());
        return 1;
    }
    json_object *recipe = json_object_get(json_tokener_parse(ltune_answer_recipe(answer)));
    int right = json_object_array_length(json_object_object_get(recipe, "arrays")) == 2 &&
                ltune_layout_channels(ltune_answer_layout(answer, "dst")) == 2 &&
                json_object_put(recipe) == 0 && json_object_put(recipe) == 1;
    ltune_problem_free(problem);
    ltune_answer_free(answer);
    return !right;
}
