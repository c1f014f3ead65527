#include "tuner/replay/sequence.h"

typedef struct {
    bool plain_stale, shadow_valid;
    const MemoryLayout *layout; /* of the shadow */
    size_t owner;               /* the case that used the shadow last */
    uint64_t restore_ns;
} MemoryState;

static void need_plain(MemoryState *memory, bool written, double *ns) {
    if (memory->plain_stale)
        ns[memory->owner] += (double)memory->restore_ns;
    memory->plain_stale = false;
    memory->shadow_valid &= !written;
}

static void need_layout(MemoryState *memory, size_t subject, const MemoryLayout *layout,
                        ConversionTime time, bool written, double *ns) {
    if (!memory->shadow_valid || !memory_layout_equal(memory->layout, layout)) {
        need_plain(memory, false, ns);
        ns[subject] += (double)time.fill_ns;
    }
    *memory = (MemoryState){memory->plain_stale || written, true, layout, subject, time.restore_ns};
}

/* What a launch pays if nothing stays in its layout. */
static double around_launch_ns(const CaseUse *use, unsigned argument) {
    ConversionTime time = use->candidate->conversions[argument];

    return (double)(time.fill_ns + (use->unwritten >> argument & 1 ? 0 : time.restore_ns));
}

static void launch_walk(const Recording *recording, const RecordedStep *step, const CaseUse *use,
                        MemoryState *memories, double *ns) {
    const KernelLaunch *launch = &recording->cases[step->subject].launch;

    for (unsigned i = 0; i < launch->argument_count; i++) {
        if (!argument_is_memory(&launch->arguments[i]))
            continue;
        MemoryState *memory = &memories[step->memory[i]];
        const MemoryLayout *layout = use->candidate ? &use->candidate->recipe.layouts[i] : NULL;
        bool written = !(use->unwritten >> i & 1);

        if (!layout || layout->kind == LAYOUT_PLAIN)
            need_plain(memory, written, ns);
        else if (!recording->memories[step->memory[i]].watchable)
            ns[step->subject] += around_launch_ns(use, i);
        else
            need_layout(memory, step->subject, layout, use->candidate->conversions[i], written, ns);
    }
}

int sequence_conversions(const Recording *recording, const CaseUse *uses, double *ret_ns) {
    CLEANUP(free) MemoryState *memories = calloc(recording->n_memories + 1, sizeof *memories);
    CLEANUP(free) uint64_t *launches = calloc(recording->n_cases + 1, sizeof *launches);

    if (!memories || !launches)
        return fail_memory();
    for (size_t i = 0; i < recording->n_cases; i++)
        ret_ns[i] = 0;
    for (size_t i = 0; i < recording->n_steps; i++) {
        const RecordedStep *step = &recording->steps[i];

        if (step->kind == STEP_OVERWRITE)
            memories[step->subject] = (MemoryState){0};
        else if (step->kind != STEP_LAUNCH)
            need_plain(&memories[step->subject], step->kind == STEP_WRITE, ret_ns);
        else if (!uses[step->subject].ignored) {
            launches[step->subject]++;
            launch_walk(recording, step, &uses[step->subject], memories, ret_ns);
        }
    }
    for (size_t i = 0; i < recording->n_cases; i++) {
        ret_ns[i] /= (double)MAX(launches[i], 1);
        /* Its launches came after the last recorded step. */
        for (unsigned k = 0; launches[i] == 0 && uses[i].candidate && k < LAUNCH_MAX_ARGUMENTS; k++)
            ret_ns[i] += around_launch_ns(&uses[i], k);
    }
    return 0;
}

void sequence_each_memory(const Recording *recording, size_t subject,
                          void (*visit)(void *state, unsigned argument, unsigned memory),
                          void *state) {
    const KernelLaunch *launch = &recording->cases[subject].launch;

    for (size_t i = 0; i < recording->n_steps; i++) {
        const RecordedStep *step = &recording->steps[i];

        if (step->kind != STEP_LAUNCH || step->subject != subject)
            continue;
        for (unsigned k = 0; k < launch->argument_count; k++)
            if (argument_is_memory(&launch->arguments[k]))
                visit(state, k, step->memory[k]);
    }
}

typedef struct {
    unsigned *tied_to;
    unsigned char *holder; /* for each memory, 1 + an argument that has held it, or 0 */
} Ties;

static void tie(void *state, unsigned argument, unsigned memory) {
    const Ties *ties = state;
    unsigned other = ties->holder[memory] ? ties->holder[memory] - 1U : argument;
    unsigned a = ties->tied_to[argument], b = ties->tied_to[other];

    ties->holder[memory] = argument + 1;
    for (unsigned i = 0; a != b && i < LAUNCH_MAX_ARGUMENTS; i++)
        if (ties->tied_to[i] == MAX(a, b))
            ties->tied_to[i] = MIN(a, b);
}

int sequence_ties(const Recording *recording, size_t subject, unsigned ret[LAUNCH_MAX_ARGUMENTS]) {
    CLEANUP(free) unsigned char *holder = calloc(recording->n_memories + 1, 1);

    if (!holder)
        return fail_memory();
    for (unsigned i = 0; i < LAUNCH_MAX_ARGUMENTS; i++)
        ret[i] = i;
    sequence_each_memory(recording, subject, tie, &(Ties){ret, holder});
    return 0;
}
