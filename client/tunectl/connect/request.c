#include "client/tunectl/connect/request.h"

#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/terminal.h"
#include "schema/model/pins.h"
#include "schema/protocol/wire.h"

#include <ctype.h>
#include <math.h>
#include <unistd.h>

static const Names width_names = {"vector width", 5,
                                  (const char *const[]){"1", "2", "4", "8", "16"}};

int request_new(const Arguments *arguments, json_t **ret) {
    const char *device = arguments->option[OPTION_DEVICE];
    unsigned effort = 0;
    uint64_t budget_ms = 0;

    TRY(option_choice(arguments, OPTION_EFFORT, &effort_names, &effort));
    TRY(option_duration_ms(arguments, OPTION_BUDGET, &budget_ms));
    *ret = json_object();
    if (device)
        json_object_set_new(*ret, "device", json_pack("{s:o}", "id", text_to_json(device)));
    if (arguments->option[OPTION_EFFORT])
        json_object_set_new(*ret, "effort", json_string(effort_names.names[effort]));
    if (budget_ms)
        json_object_set_new(*ret, "budgetMs", json_integer((json_int_t)budget_ms));
    if (arguments->option[OPTION_ACCEPT_NOISY])
        json_object_set_new(*ret, "acceptNoisy", json_true());
    return 0;
}

int request_new_listing(const Arguments *arguments, json_t **ret) {
    const char *pattern = arguments->option[OPTION_PATTERN];

    if (pattern)
        TRY(option_blame(OPTION_PATTERN, pattern_name_check(pattern)));
    TRY(request_new(arguments, ret));
    if (pattern)
        json_object_set_new(*ret, "pattern", json_string(pattern));
    if (arguments->option[OPTION_STALE])
        json_object_set_new(*ret, "stale", json_true());
    return 0;
}

bool request_wants_device(const Arguments *arguments, const char *id, const char *name) {
    const char *wanted = arguments->option[OPTION_DEVICE];

    return !wanted || strcasecmp(id, wanted) == 0 || strcasestr(name, wanted);
}

static int list_read(const Arguments *arguments, Option option, const Names *names, unsigned *ret) {
    const char *text = arguments->option[option];

    return text ? option_blame(option, name_list_parse(names, text, ret)) : 0;
}

/* Takes "u8", and "u8x3" as the tables print it. */
static int pixel_parse(const char *text, ElementType *ret_type, uint64_t *ret_channels) {
    CLEANUP(free) char *type = allocated(strdup(text));
    char *times = strpbrk(type, "xX");

    if (times && times > type && isdigit((unsigned char)times[1])) {
        TRY(number_parse(times + 1, 1, MAX_CHANNELS, ret_channels));
        *times = '\0';
    }
    if (type_parse(type, ret_type) < 0)
        return fail(EINVAL, "%s, with any channels as in f32x4", failure());
    return 0;
}

/* Scripts index arrays by the strides in the JSON, so they get other layouts only on request. */
static int features_read(const Arguments *arguments, unsigned *ret) {
    const char *text = arguments->option[OPTION_FEATURES];
    bool scripted = arguments->option[OPTION_JSON] && strcmp(arguments->verb, "emit") != 0;

    if (!text)
        *ret = scripted ? FEATURE_GENERATED_KERNELS : FEATURES_ALL;
    else if (strcasecmp(text, "all") == 0 || strcasecmp(text, "none") == 0)
        *ret = strcasecmp(text, "all") == 0 ? FEATURES_ALL : 0;
    else
        return list_read(arguments, OPTION_FEATURES, &feature_names, ret);
    return 0;
}

static int problem_read(const Arguments *arguments, Problem *ret) {
    const char *shape = arguments->option[OPTION_SHAPE], *type = arguments->option[OPTION_TYPE];
    uint64_t channels = 0, channels_of_type = 0;
    double padding = ANY_PADDING;

    *ret = (Problem){.pattern = "map", .format.type = TYPE_F32, .accept = CONSTRAINTS_ANY};
    if (type)
        TRY(option_blame(OPTION_TYPE, pixel_parse(type, &ret->format.type, &channels_of_type)));
    TRY(option_number(arguments, OPTION_CHANNELS, 1, MAX_CHANNELS, &channels));
    if (channels && channels_of_type && channels != channels_of_type)
        return fail(EINVAL, "--type %s and --channels disagree; leave one out", type);
    TRY(list_read(arguments, OPTION_STORAGE, &storage_names, &ret->accept.storages));
    TRY(list_read(arguments, OPTION_ORDER, &order_names, &ret->accept.orders));
    TRY(list_read(arguments, OPTION_VECTOR_WIDTH, &width_names, &ret->accept.vector_widths));
    TRY(features_read(arguments, &ret->features));
    TRY(option_percent(arguments, OPTION_MAX_PADDING, &padding));
    ret->format.channels = (unsigned)(channels ? channels : MAX(channels_of_type, 1));
    ret->accept.max_padding_percent = (unsigned)floor(padding);
    if (!shape)
        return fail(EINVAL, "%s needs --shape, such as --shape 1920x1080", arguments->verb);
    TRY(option_blame(OPTION_SHAPE, shape_parse(shape, &ret->format.shape)));
    return option_blame(OPTION_SHAPE, format_check(&ret->format));
}

/* "a:2, b" as Varlink Stages. */
static int stages_parse(const char *text, json_t *stages) {
    CLEANUP(free) char *copy = allocated(strdup(text));

    for (char *rest = copy; rest;) {
        char *weight_text = strsep(&rest, ","), *name = strsep(&weight_text, ":");
        uint64_t weight = 1;

        name += strspn(name, " ");
        for (char *end = name + strlen(name); end > name && end[-1] == ' ';)
            *--end = '\0';
        TRY(pattern_name_check(name));
        if (weight_text)
            TRY(number_parse(weight_text, 1, 1000000, &weight));
        json_array_append_new(
            stages, json_pack("{s:s, s:I}", "pattern", name, "weight", (json_int_t)weight));
    }
    return 0;
}

static int stem_length(const char *path) {
    const char *dot = strrchr(basename(path), '.');

    return (int)(dot ? (size_t)(dot - path) : strlen(path));
}

int request_parse_workload(const json_t *text, Workload **ret) {
    WorkloadText parts;

    TRY(workload_text_from_json(text, &parts));
    return workload_parse(&parts, ret);
}

static int pin_word_read(const char *word, ArrayRecipe *recipe) {
    int order = names_find(&order_names, word);
    uint64_t align;

    if (order >= 0)
        recipe->order = order;
    else if (strcmp(word, "image") == 0)
        recipe->storage = STORAGE_IMAGE;
    else if (strcmp(word, "swapped") == 0)
        recipe->swap_axes = true;
    else if (number_parse(word, 2, MAX_ALIGN_BYTES, &align) == 0 && is_power_of_two(align))
        recipe->align_bytes = (unsigned)align;
    else
        return fail(EINVAL,
                    "\"%.40s\" is not interleaved, padded, planar, image, swapped or a row "
                    "alignment such as 128",
                    word);
    return 0;
}

/* "src, dst=planar+128" */
static int pins_parse(const char *text, const Workload *workload, Constraints *accept) {
    CLEANUP(free) char *copy = allocated(strdup(text));
    char *rest, *words;

    if (!workload)
        return fail(EINVAL, "it needs --kernel or a built-in pattern, to know the arrays");
    for (char *pin = strtok_r(copy, ",", &rest); pin; pin = strtok_r(NULL, ",", &rest)) {
        const char *name = strtok_r(pin, "= ", &words);
        int array = workload_find_array(workload, name ? name : "");
        ArrayRecipe recipe = {0};

        TRY(array);
        for (const char *word; (word = strtok_r(NULL, "=+ ", &words));)
            TRY(pin_word_read(word, &recipe));
        TRY(constraints_pin(accept, (unsigned)array, &recipe));
    }
    return 0;
}

static int pins_read(const Arguments *arguments, const Workload *workload, Problem *problem) {
    const char *text = arguments->option[OPTION_PIN];

    return text ? option_blame(OPTION_PIN, pins_parse(text, workload, &problem->accept)) : 0;
}

/* Ties the stage to the hash of --kernel's source. */
static int kernel_read(const Arguments *arguments, Problem *problem, json_t *stage,
                       json_t **ret_workload) {
    WorkloadText text = {.name = text_at(stage, "pattern"),
                         .source_file = arguments->option[OPTION_KERNEL],
                         .manifest_file = arguments->option[OPTION_MANIFEST]};
    CLEANUP(workload_free) Workload *workload = NULL;
    char beside[PATH_MAX];

    if (workload_builtin(text.name))
        return fail(EINVAL, "%s is a built-in pattern; name your kernel with --pattern", text.name);
    snprintf(beside, sizeof beside, "%.*s.json", stem_length(text.source_file), text.source_file);
    if (!text.manifest_file && access(beside, F_OK) == 0)
        text.manifest_file = beside;

    int result = workload_read(&text, arguments->compiler_options, &workload);
    /* A fault within a file is a failure, and a file that cannot be read a wrong call. */
    TRY(result == -ENOEXEC ? result : option_blame(OPTION_KERNEL, result));
    json_object_set_new(stage, "sourceHash", json_string(workload->hash));
    TRY(pins_read(arguments, workload, problem));
    if (!ret_workload)
        return 0;
    TRY(workload_check_kernels(workload, &problem->format));
    *ret_workload = allocated(workload_to_json(workload));
    return 0;
}

/* "my blur.cl" gives my_blur. Where letters are lost, a hash keeps two files' names apart. */
static Phrase name_from_file(const char *file) {
    Phrase name = {""};
    bool gap = false, lost = false;

    for (int i = 0; i < stem_length(file); i++) {
        bool fits = pattern_name_check((char[]){file[i], '\0'}) == 0;

        if (fits)
            phrase_add(&name, gap ? "_" : "", "%c", file[i]);
        gap = !fits;
        lost |= !isascii(file[i]);
    }
    if (lost || !*name.text || strlen(name.text) >= NAME_SIZE)
        return phrase("%.*s_%08x", NAME_SIZE - 10, *name.text ? name.text : "kernel",
                      (unsigned)hash_text(HASH_START, file));
    return workload_builtin(name.text) ? phrase("my_%s", name.text) : name;
}

/* In a pipeline --kernel is the first stage that is not built in. */
static int stages_read(const Arguments *arguments, Problem *problem, json_t *stages,
                       json_t **ret_workload) {
    const char *pattern = arguments->option[OPTION_PATTERN];
    const char *kernel = arguments->option[OPTION_KERNEL];
    Phrase unnamed = kernel ? name_from_file(basename(kernel)) : phrase("map");

    TRY(option_blame(OPTION_PATTERN, stages_parse(pattern ? pattern : unnamed.text, stages)));
    if (!kernel && arguments->option[OPTION_MANIFEST])
        return fail(EINVAL, "--manifest needs --kernel");
    if (!kernel && arguments->compiler_options[0])
        return fail(EINVAL, "%s needs --kernel", arguments->compiler_options[0]);
    if (!kernel)
        return pins_read(arguments, workload_builtin(text_at(json_array_get(stages, 0), "pattern")),
                         problem);
    EACH (stage, stages)
        if (!workload_builtin(text_at(stage, "pattern")))
            return kernel_read(arguments, problem, stage, ret_workload);
    return kernel_read(arguments, problem, json_array_get(stages, 0), ret_workload);
}

int request_new_problem(const Arguments *arguments, json_t **ret, json_t **ret_workload) {
    json_auto_t *stages = json_array();
    Problem problem;
    uint64_t passes = 0;

    TRY(problem_read(arguments, &problem));
    TRY(option_number(arguments, OPTION_PASSES, 1, UINT32_MAX, &passes));
    TRY(stages_read(arguments, &problem, stages, ret_workload));
    TRY(request_new(arguments, ret));

    json_t *json = problem_to_json(&problem);
    json_object_set_new(*ret, "problem", json);
    if (passes)
        json_object_set_new(*ret, "passes", json_integer((json_int_t)passes));
    if (json_array_size(stages) > 1) {
        json_object_del(json, "pattern");
        json_object_set(*ret, "pipeline", stages);
    } else {
        json_object_update(json, json_array_get(stages, 0));
        json_object_del(json, "weight");
    }
    return 0;
}
