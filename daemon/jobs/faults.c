#include "daemon/jobs/faults.h"

#include "daemon/jobs/queue.h"

#include <string.h>

void faults_note(Faults *faults, const Device *device, const Problem *problem) {
    size_t slot = faults->next++ % FAULTS_KEPT;

    faults_forget(faults, device, problem);
    free(faults->kept[slot].sentence);
    faults->kept[slot].key = problem_key(device, problem);
    faults->kept[slot].sentence = strdup(failure());
}

void faults_forget(Faults *faults, const Device *device, const Problem *problem) {
    uint64_t key = problem_key(device, problem);

    for (size_t i = 0; i < FAULTS_KEPT; i++)
        if (faults->kept[i].key == key)
            free(TAKE(faults->kept[i].sentence));
}

int faults_check(const Faults *faults, const Device *device, const Problem *problem) {
    uint64_t key = problem_key(device, problem);

    for (size_t i = 0; i < FAULTS_KEPT; i++)
        if (faults->kept[i].sentence && faults->kept[i].key == key)
            return fail(ENOEXEC, "its last tune failed: %s", faults->kept[i].sentence);
    return 0;
}

void faults_clear(Faults *faults) {
    for (size_t i = 0; i < FAULTS_KEPT; i++)
        free(TAKE(faults->kept[i].sentence));
}
