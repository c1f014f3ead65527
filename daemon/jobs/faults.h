/* Why recent jobs that nobody waited for found their workload at fault. Whoever submits the same
 * again is told, instead of having it compiled once more for nothing. */
#pragma once

#include "schema/model/device.h"
#include "schema/model/problem.h"

#define FAULTS_KEPT 32

/* Start from zeroes. */
typedef struct {
    struct {
        uint64_t key;
        char *sentence;
    } kept[FAULTS_KEPT];
    size_t next;
} Faults;

/* Keeps failure(). */
void faults_note(Faults *faults, const Device *device, const Problem *problem);
void faults_forget(Faults *faults, const Device *device, const Problem *problem);

/* -ENOEXEC with the sentence, if one is kept. */
int faults_check(const Faults *faults, const Device *device, const Problem *problem);

void faults_clear(Faults *faults);
