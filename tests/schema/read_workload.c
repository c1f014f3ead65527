/* Usage: read-workload SOURCE MANIFEST. Prints why the reader refuses them, if it does. */
#include "schema/workload/workload.h"

int main(int argc, char **argv) {
    CLEANUP(workload_free) Workload *workload = NULL;

    if (argc != 3)
        return 2;
    WorkloadText text = {.name = "mine", .source_file = argv[1], .manifest_file = argv[2]};
    if (workload_read(&text, NULL, &workload) < 0)
        puts(failure());
    return 0;
}
