/* A made-up kernel and device behind a KernelMeter, in a made-up recording. */
#pragma once

#include "tuner/replay/group.h"

#define SIDE 1024
#define SCRIPT_STEPS 512
#define MAX_KERNELS_SCRIPTED 2

enum { IN, OUT, WIDTH, SCRIPT_ARGUMENTS };

typedef struct ScriptedProgram ScriptedProgram;

/* It reads structs of 8 floats from IN, and writes floats to OUT. */
typedef struct {
    ScriptedProgram *program;
    KernelAnalysis analysis;

    /* A test may change any of these. */
    double (*cost_ns)(const OrdinaryRecipe *recipe);
    bool (*is_wrong)(const OrdinaryRecipe *recipe, unsigned data_set); /* may be NULL */
    unsigned dull_sets;                                                /* bit i: set i */

    unsigned loaded, rounds;
    TunedCase tuned;
} ScriptedKernel;

struct ScriptedProgram {
    Device device;
    double noise; /* every sample is off by up to this share */
    uint64_t conversion_ns, now_ns, random;

    ScriptedKernel kernels[MAX_KERNELS_SCRIPTED];
    Recording recording;
    RecordedCase cases[MAX_KERNELS_SCRIPTED];
    RecordedMemory memories[4];
    RecordedStep steps[SCRIPT_STEPS];
    unsigned step_memories[SCRIPT_STEPS][SCRIPT_ARGUMENTS];
};

#define PLAIN_NS 1000000.0
#define SCRIPT_DATA_SETS 3

ScriptedProgram *program_new(DeviceKind kind, size_t kernels);
void program_free(ScriptedProgram *program);
DEFINE_CLEANUP(ScriptedProgram *, program_free)

void program_launch(ScriptedProgram *program, unsigned kernel, unsigned in, unsigned out);
void program_transfer(ScriptedProgram *program, RecordedStepKind kind, unsigned memory);

/* Searches each kernel, the later ones knowing the first one's wish for IN, and finishes them. */
int program_tune(ScriptedProgram *program);

/* NULL if the kernel is left alone. */
const OrdinaryRecipe *program_winner(const ScriptedProgram *program, unsigned kernel);
