#include "tests/replay/script.h"

#define COMPILE_NS (30 * MILLISECOND)

static uint64_t launch_ns(ScriptedKernel *kernel, const Candidate *candidate) {
    ScriptedProgram *program = kernel->program;

    program->random = program->random * 6364136223846793005U + 1442695040888963407U;
    double off = program->noise * ((double)(program->random >> 40) / (1 << 23) - 1);
    uint64_t ns =
        (uint64_t)(kernel->cost_ns(&((const KernelCandidate *)candidate)->recipe) * (1 + off));
    program->now_ns += ns;
    return ns;
}

static int check(void *state, const Candidate *candidate, uint64_t *ret_ns) {
    ScriptedKernel *kernel = state;
    const OrdinaryRecipe *recipe = &((const KernelCandidate *)candidate)->recipe;

    *ret_ns = launch_ns(kernel, candidate);
    bool wrong = kernel->is_wrong && kernel->is_wrong(recipe, kernel->loaded);
    return wrong ? fail(EBADMSG, "`out` gets other bytes") : 0;
}

static int sample(void *state, const Candidate *candidate, size_t n, uint64_t *ret_ns) {
    for (size_t i = 0; i < n; i++)
        ret_ns[i] = launch_ns(state, candidate);
    return 0;
}

static uint64_t clock_read(void *state, uint64_t wait_ns) {
    return ((ScriptedKernel *)state)->program->now_ns += wait_ns;
}

static int prepare(void *state, KernelCandidate *const *candidates, size_t count) {
    ScriptedKernel *kernel = state;
    bool any = false;

    for (size_t i = 0; i < count; i++)
        if (!candidates[i]->candidate.subject) {
            candidates[i]->candidate.subject = kernel;
            kernel->program->now_ns += COMPILE_NS;
            any = true;
        }
    kernel->rounds += any;
    return 0;
}

static int finalise(void *state, KernelCandidate *candidate, uint64_t kept) {
    (void)state;
    return candidate->recipe.constants & ~kept ? fail(EINVAL, "a constant is not kept") : 0;
}

static int time_conversion(void *state, unsigned argument, const MemoryLayout *layout,
                           ConversionTime *ret) {
    (void)argument, (void)layout;
    ret->fill_ns = ret->restore_ns = ((ScriptedKernel *)state)->program->conversion_ns;
    return 0;
}

static int load(void *state, unsigned data_set) {
    ScriptedKernel *kernel = state;

    kernel->loaded = data_set;
    return !(kernel->dull_sets >> data_set & 1);
}

static void kernel_describe(KernelLaunch *launch, KernelAnalysis *analysis) {
    const Permission yes = {.allowed = true};

    kernel_launch_set_grid(launch, 2, NULL, (size_t[]){SIDE, SIDE}, (size_t[]){16, 16});
    launch->argument_count = analysis->argument_count = SCRIPT_ARGUMENTS;
    launch->arguments[IN] = (LaunchArgument){ARGUMENT_BUFFER, 32 << 20, .same_as = IN};
    launch->arguments[OUT] = (LaunchArgument){ARGUMENT_BUFFER, 4 << 20, .same_as = OUT};
    launch->arguments[WIDTH] = (LaunchArgument){ARGUMENT_SCALAR, .size_bytes = 4};
    for (unsigned step = 0; step < REWRITE_STEP_COUNT; step++)
        analysis->steps[step] = yes;
    analysis->restricted = yes;
    analysis->arguments[IN] = (ArgumentAnalysis){.name = "in",
                                                 .read = true,
                                                 .traced = yes,
                                                 .layout = yes,
                                                 .unit_bytes = 4,
                                                 .access_bytes = 4,
                                                 .record_bytes = 32,
                                                 .stride_bytes = {32, 32 << 10}};
    analysis->arguments[OUT] = (ArgumentAnalysis){.name = "out",
                                                  .written = true,
                                                  .traced = yes,
                                                  .layout = yes,
                                                  .unit_bytes = 4,
                                                  .access_bytes = 4,
                                                  .stride_bytes = {4, 4 << 10}};
    analysis->arguments[WIDTH] = (ArgumentAnalysis){.name = "width", .integer = true};
}

ScriptedProgram *program_new(DeviceKind kind, size_t kernels) {
    ScriptedProgram *program = calloc(1, sizeof *program);

    program->device =
        (Device){.kind = kind,
                 .compute_units = 8,
                 .limits = {.max_work_group_items = 1024, .max_work_group = {1024, 1024, 64}}};
    program->noise = 0.005;
    program->conversion_ns = (uint64_t)PLAIN_NS;
    program->recording = (Recording){.cases = program->cases,
                                     .n_cases = kernels,
                                     .memories = program->memories,
                                     .n_memories = COUNT_OF(program->memories),
                                     .steps = program->steps};
    for (size_t i = 0; i < COUNT_OF(program->memories); i++)
        program->memories[i].watchable = true;
    for (size_t i = 0; i < kernels; i++) {
        program->kernels[i].program = program;
        kernel_describe(&program->cases[i].launch, &program->kernels[i].analysis);
    }
    return program;
}

void program_free(ScriptedProgram *program) {
    for (size_t i = 0; i < MAX_KERNELS_SCRIPTED; i++) {
        kernel_search_clear(&program->kernels[i].tuned.search);
        free(program->kernels[i].tuned.reason);
    }
    free(program);
}

void program_launch(ScriptedProgram *program, unsigned kernel, unsigned in, unsigned out) {
    size_t step = program->recording.n_steps++;

    program->step_memories[step][IN] = in;
    program->step_memories[step][OUT] = out;
    program->steps[step] = (RecordedStep){STEP_LAUNCH, kernel, program->step_memories[step]};
    program->cases[kernel].launches++;
}

void program_transfer(ScriptedProgram *program, RecordedStepKind kind, unsigned memory) {
    program->steps[program->recording.n_steps++] = (RecordedStep){kind, memory, NULL};
}

int program_tune(ScriptedProgram *program) {
    TunedCase *searched[MAX_KERNELS_SCRIPTED];
    CaseUse uses[MAX_KERNELS_SCRIPTED] = {0};
    CaseGroup group = {&program->recording, uses, searched, 0, NULL};

    for (size_t i = 0; i < program->recording.n_cases; i++) {
        ScriptedKernel *kernel = &program->kernels[i];
        KernelSearch *search = &kernel->tuned.search;

        *search = (KernelSearch){.facts = {.device = &program->device,
                                           .launch = &program->cases[i].launch,
                                           .analysis = &kernel->analysis},
                                 .meter = {{check, sample, clock_read, kernel},
                                           prepare,
                                           finalise,
                                           time_conversion,
                                           load,
                                           SCRIPT_DATA_SETS},
                                 .recording = &program->recording,
                                 .subject = kernel->tuned.subject = i,
                                 .effort = EFFORT_NORMAL,
                                 .allowance_ns = 4000 * MILLISECOND};
        TRY(sequence_ties(&program->recording, i, search->facts.tied_to));
        uses[i].unwritten = facts_unwritten(&search->facts);
        if (group.count > 0)
            search->wished[IN] = kernel_search_best(&searched[0]->search, NULL)->recipe.layouts[IN];
        int r = kernel_search_run(search);
        TRY(case_leave_alone(&kernel->tuned, r));
        if (r == 0)
            searched[group.count++] = &kernel->tuned;
    }
    return group_finish(&group);
}

const OrdinaryRecipe *program_winner(const ScriptedProgram *program, unsigned kernel) {
    const Finalists *finalists = &program->kernels[kernel].tuned.finalists;

    return finalists->count > 0 ? &finalists->at[0].candidate->recipe : NULL;
}
