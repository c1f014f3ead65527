#include "tests/tuner/script.h"

#include "schema/plan/options.h"

#include <math.h>
#include <string.h>

#include "tests/support/check.h"

double random_unit(uint64_t *state) {
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);

    bits = (bits ^ bits >> 32) * UINT64_C(0xd6e8feb86659fd93);
    bits = (bits ^ bits >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return ldexp((double)(bits >> 11), -53);
}

static double doublings(unsigned value, unsigned best) {
    return fabs(log2((double)value / best));
}

double cost_usual(const Plan *plan) {
    double ns = USUAL_BEST_NS;

    for (unsigned i = 0; i < plan->recipe.n_arrays; i++) {
        const ArrayRecipe *array = &plan->recipe.arrays[i];

        ns *= array->storage == STORAGE_BUFFER ? 1 : 2.5;
        ns *= plan->layouts[i].format.channels == 1 || array->order == ORDER_PLANAR ? 1 : 1.15;
        ns *= array->odd_pitch ? 1 : 1.1;
    }
    for (unsigned i = 0; i < plan->recipe.n_kernels; i++) {
        const KernelRecipe *kernel = &plan->recipe.kernels[i];

        ns *= 1 + 0.2 * pow(doublings(kernel->vector_width, 8), 2);
        ns *=
            1 + 0.03 * (doublings(kernel->work_group[0], 32) + doublings(kernel->work_group[1], 8) +
                        doublings(kernel->work_group[2], 1));
    }
    return ns;
}

/* Whether it is new to the set. Takes the member. */
static bool set_add(json_t *set, json_t *member) {
    CLEANUP(free) char *key = json_dumps(member, JSON_ENCODE_ANY);
    bool absent = !json_object_get(set, key);

    json_object_set_new(set, key, member);
    return absent;
}

static json_int_t code_key(const Plan *plan, unsigned kernel) {
    KernelCode code = plan_kernel_code(plan, kernel);

    return (json_int_t)hash_bytes(HASH_START, &code, sizeof code);
}

static int meter_prepare(void *state, const Plan *plans, size_t n, bool guess) {
    if (guess)
        return 0;

    Script *script = state;
    unsigned added = 0;

    for (size_t i = 0; i < n; i++)
        for (unsigned k = 0; k < plans[i].recipe.n_kernels; k++)
            added += set_add(script->compiled, json_integer(code_key(&plans[i], k)));
    script->programs += added > 0;
    script->kernels += added;
    script->now_ns += (added > 0) * script->program_ns + added * script->kernel_ns;
    return 0;
}

static size_t meter_next_compiled(void *state, const Plan *plans, size_t n, uint64_t wait_ns) {
    Script *script = state;
    size_t i = 0;

    while (i < n && script->never_compiles && script->never_compiles(&plans[i]))
        i++;
    script->now_ns += i == n ? wait_ns : 0;
    return i;
}

static uint64_t script_run(Script *script, const Plan *plan) {
    double ns = script->cost_ns(plan) * (script->pace ? script->pace(script) : 1);

    ns *= 1 + script->noise * (2 * random_unit(&script->random) - 1);
    ns *= random_unit(&script->random) < script->outliers ? 5 : 1;
    script->now_ns += (uint64_t)ns;
    return (uint64_t)ns;
}

static int meter_check(void *state, const Plan *plan, uint64_t *ret_ns) {
    Script *script = state;

    meter_prepare(script, plan, 1, false);
    if (script->never_compiles && script->never_compiles(plan))
        script->now_ns += 60 * SECOND;
    for (unsigned k = 0; k < plan->recipe.n_kernels; k++) {

        bool loop = plan->recipe.kernels[k].lanes == LANES_LOOP;
        const unsigned *group =
            loop ? (const unsigned[]){1, 1, 1} : plan->recipe.kernels[k].work_group;

        assert_false(loop && script->device.kind == DEVICE_GPU);

        if (set_add(script->launched,
                    json_pack("[Iiii]", code_key(plan, k), group[0], group[1], group[2]))) {
            script->first_launches++;
            script->now_ns += script->first_launch_ns;
        }
    }
    int (*find_flaw)(const Plan *) = script->on_further_data ? script->hidden_flaw : script->flaw;
    int flaw = find_flaw ? find_flaw(plan) : 0;
    if (flaw < 0) {
        failure_set("a scripted flaw");
        return flaw;
    }
    set_add(script->checked, recipe_to_json(&plan->recipe));
    script->now_ns += 3 * USUAL_BEST_NS;
    *ret_ns = script_run(script, plan);
    return 0;
}

static int meter_adopt(void *state, const Plan *plan) {
    uint64_t ns;

    return meter_check(state, plan, &ns);
}

static int meter_sample(void *state, const Plan *plan, size_t n, uint64_t *ret_ns) {
    Script *script = state;

    /* Nothing is ever timed unverified. */
    assert_false(set_add(script->checked, recipe_to_json(&plan->recipe)));
    for (size_t i = 0; i < n; i++)
        ret_ns[i] = script_run(script, plan);
    return 0;
}

static int meter_convert(void *state, const Plan *plan, uint64_t *ret_ns) {
    (void)plan;
    ((Script *)state)->conversions++;
    *ret_ns = 2 * USUAL_BEST_NS;
    return 0;
}

static int meter_copy(void *state, Traffic traffic, size_t n, uint64_t *ret_ns) {
    uint64_t bytes = (traffic.read_bytes + traffic.written_bytes) / 2;

    (void)state;
    for (size_t i = 0; i < n; i++)
        ret_ns[i] = bytes / 1000 + 1;
    return 0;
}

static int meter_use_whole(void *state, const Plan *plan) {
    (void)state, (void)plan;
    return 0;
}

static int meter_use_further(void *state, const Plan *plain, unsigned index) {
    (void)plain;
    return ((Script *)state)->on_further_data = index == 0;
}

static void meter_progress(void *state, const char *step, unsigned permille) {
    (void)state;
    assert_true(strlen(step) > 0 && permille <= 1000);
}

static uint64_t meter_clock(void *state, uint64_t wait_ns) {
    return ((Script *)state)->now_ns += wait_ns;
}

Script *script_gpu(const char *pattern, ElementType type, unsigned channels, const char *shape) {
    Script *script = calloc(1, sizeof *script);
    Problem *problem = &script->request.problem;

    script->device = (Device){.kind = DEVICE_GPU,
                              .limits = {.memory_bytes = UINT64_C(64) << 30,
                                         .max_allocation_bytes = UINT64_C(16) << 30,
                                         .local_memory_bytes = 48 << 10,
                                         .max_work_group_items = 1024,
                                         .max_work_group = {1024, 1024, 64},
                                         .image_width_texels = 32768,
                                         .image_height_texels = 32768,
                                         .image_buffer_texels = 1 << 28,
                                         .image_formats = 0x1ff,
                                         .image_buffer_formats = 0x1ff,
                                         .f64 = true}};
    script->request = (Request){
        .device = &script->device, .workload = workload_builtin(pattern), .effort = EFFORT_NORMAL};
    *problem = (Problem){.format = {.type = type, .channels = channels},
                         .accept = CONSTRAINTS_ANY,
                         .features = FEATURES_ALL};
    assert_ok(shape_parse(shape, &problem->format.shape));
    script->cost_ns = cost_usual;
    script->noise = 0.01;
    script->program_ns = 50 * MILLISECOND;
    script->kernel_ns = 30 * MILLISECOND;
    return script;
}

static double cost_on_cpu(const Plan *plan) {
    return 10 * cost_usual(plan);
}

Script *script_cpu(const char *pattern, ElementType type, unsigned channels, const char *shape) {
    Script *script = script_gpu(pattern, type, channels, shape);

    script->device.kind = DEVICE_CPU;
    script->cost_ns = cost_on_cpu;
    script->noise = 0.4;
    script->program_ns = 200 * MILLISECOND;
    script->first_launch_ns = 300 * MILLISECOND;
    return script;
}

static void script_forget(Script *script) {
    search_clear(&script->search);
    script->search = (Search){0};
    json_decref(script->compiled);
    json_decref(script->launched);
    json_decref(script->checked);
}

void script_free(Script *script) {
    script_forget(script);
    free(script);
}

int script_tune(Script *script) {
    const Meter meter = {meter_prepare, meter_next_compiled, meter_adopt,       meter_check,
                         meter_sample,  meter_convert,       meter_copy,        meter_progress,
                         meter_clock,   meter_use_whole,     meter_use_further, script};

    script_forget(script);
    script->compiled = json_object();
    script->launched = json_object();
    script->checked = json_object();
    script->now_ns = script->programs = script->kernels = 0;
    script->first_launches = script->conversions = 0;
    TRY(request_fit(&script->request));
    TRY(search_run(&script->search, &script->request, &meter));
    return finals_run(&script->search, &script->decision);
}

double script_true_ns(const Script *script, const Candidate *candidate) {
    Plan plan = candidate_plan(&script->search.candidates, candidate);

    return script->cost_ns(&plan);
}
