/* A workload: pixel kernels, and what its manifest adds.
 * Arrays and scalars are known by name across the kernels, in order of first appearance. One pass
 * launches every kernel once, in source order. A workload with no kernel measures transfers. */
#pragma once

#include "schema/model/recipe.h"
#include "schema/workload/locate.h"
#include "schema/workload/scalar.h"

#define MAX_SOURCE_BYTES 262144
#define MAX_SCALARS 16
#define MAX_PARAMETERS 24
#define ALL_RANKS 0x1eU

typedef enum {
    FORM_PIXEL,  /* LT_KERNEL(name, ...) */
    FORM_COLUMN, /* LT_COLUMN_KERNEL(name, State, ...) */
    FORM_ROW,    /* LT_ROW_KERNEL(name, State, ...) */
    FORM_SUM,    /* LT_SUM_KERNEL(name, ...), or an LT_KERNEL with an accumulator */
    FORM_GROUP,  /* LT_GROUP_KERNEL(name, ...): may hold barriers */
} KernelForm;

typedef enum {
    PARAMETER_IN,         /* LT_IN(a), LT_IN_BLOCK(a, nx, ny) */
    PARAMETER_TILED,      /* LT_IN_TILED(a, halo_x, halo_y); FORM_PIXEL only */
    PARAMETER_TRANSPOSED, /* LT_IN_TRANSPOSED(a); FORM_PIXEL only */
    PARAMETER_OUT,        /* LT_OUT(a), LT_OUT_BLOCK(a, nx, ny) */
    PARAMETER_INOUT,      /* LT_INOUT(a), LT_OUT_PARTIAL(a) */
    PARAMETER_SUM,        /* LT_SUM(a) and the other totals; see Reduction */
    PARAMETER_SCALAR,     /* LT_ARG(type, name) */
    PARAMETER_LOCAL,      /* LT_LOCAL(type, name, count); FORM_GROUP only; takes no argument */
} ParameterKind;

/* LT_SUM, LT_MINIMUM, LT_MAXIMUM and LT_ACCUMULATOR. */
typedef enum {
    REDUCTION_SUM,
    REDUCTION_MINIMUM,
    REDUCTION_MAXIMUM,
    REDUCTION_ACCUMULATOR
} Reduction;

/* What a read past an edge gives, as in SciPy's ndimage. */
typedef enum {
    BORDER_CLAMP,
    BORDER_WRAP,
    BORDER_MIRROR,
    BORDER_REFLECT,
    BORDER_CONSTANT,
    BORDER_COUNT
} Border;

extern const Names reduction_names, border_names;

/* Offsets in the source. */
typedef struct {
    size_t begin, end;
} Stretch;

typedef struct {
    ParameterKind kind;
    unsigned index;            /* into the workload's arrays or scalars */
    unsigned block[2];         /* pixels of this array per point of the kernel's domain; 1 to 4 */
    unsigned halo[2];          /* 0 to 16 */
    bool partial;              /* LT_OUT_PARTIAL: changed in place, but never read by the body */
    Stretch type, name, count; /* of an LT_LOCAL */
} Parameter;

/* A state that is only added to and written out. */
typedef struct {
    bool holds;
    int array;        /* whose lt_wide the state is made of, or -1 */
    ElementType type; /* ...and then this */
    bool per_channel;
    bool may_be_real; /* what is added */
    unsigned real_if; /* it is if any of these arrays, as bits, holds floats */
} Additive;

/* Its body works out each channel of that array apart from the others, and writes only that one. */
typedef struct {
    bool holds;
    unsigned array;
} Channelwise;

typedef struct {
    char name[NAME_SIZE];
    KernelForm form;
    unsigned n_parameters;
    Parameter parameters[MAX_PARAMETERS];
    size_t begin, body, end; /* in the source: the macro's name, its {, and past its } */
    bool reads_at;           /* at computed positions, with lt_read_at */
    bool counts_work_items;  /* with get_global_id or its kin */
    Stretch state;           /* the type, in a row or column kernel */
    Additive additive;
    Channelwise channelwise;
    unsigned fixed_work_group[3]; /* from the manifest, which also fixes width 1; or zeroes */
} Kernel;

/* A declaration or definition of a function that takes arrays. */
typedef struct {
    char name[NAME_SIZE];
    Stretch head, rest; /* before its name, and after its parameters */
    size_t body;        /* its { or ; */
    unsigned n_parameters;
    Stretch parameters[MAX_PARAMETERS]; /* of an array, only the name */
    unsigned arrays;                    /* which parameters are, as bits */
} Helper;

/* A kernel reaches a helper with these arrays, by the number of the parameter. */
typedef struct {
    unsigned helper, kernel;
    uint8_t arrays[MAX_PARAMETERS];
} HelperUse;

/* ceil(problem's extent[axis] * times / over) + plus, or `plus` alone if times is 0. */
typedef struct {
    unsigned axis, times, over;
    int64_t plus;
} ExtentRule;

typedef struct {
    char name[NAME_SIZE];
    bool input;    /* read before any kernel has written it */
    bool written;  /* by some kernel */
    bool output;   /* written, and not read by a later kernel */
    bool in_place; /* LT_INOUT somewhere */
    bool total;    /* always plain, of 32 or 64 bits, and one pixel unless an accumulator */
    Reduction reduction;
    Border border;
    double border_value;
    int type;               /* an ElementType, or -1 for the problem's */
    unsigned channels;      /* 0 for the problem's */
    unsigned channels_used; /* counted as traffic; 0 for all */
    unsigned n_extents;
    ExtentRule extents[MAX_RANK];
    bool keeps_other_axes; /* the problem's axes from n_extents on follow */
    unsigned layout_of;    /* the earlier array whose recipe it shares, or its own index */
    bool has_range;        /* else integers take any value and floats lie in [0, 1) */
    double range[2];       /* inclusive */
    double *samples;       /* if any, repeated over the packed array in place of random values */
    size_t n_samples;
} WorkloadArray;

typedef enum {
    FINDING_GLOBAL_ID,  /* get_global_id and its kin, which count work-items and not pixels */
    FINDING_WORK_GROUP, /* barrier, get_local_id and their kin, outside a group kernel */
    FINDING_NEIGHBOUR,  /* another pixel of an LT_INOUT array is read */
    FINDING_ADD,        /* lt_add, which is wrong only in some formats */
} FindingKind;

/* A call, reached from a kernel, that can make its result wrong. */
typedef struct {
    FindingKind kind;
    bool doubtful; /* it may not be compiled, or may be harmless */
    unsigned kernel, array;
    size_t offset; /* in the source */
    char function[40];
    unsigned axis; /* the first along which a neighbour lies */

    /* An add goes to this many channels, or as many as that array has, unless it is -1. */
    unsigned channels;
    int channels_of;
    /* It adds up to factor * (the largest input) ^ degree. */
    double factor;
    unsigned degree;
    /* It adds a float, or does if any of these arrays, as bits, holds floats. */
    bool real;
    unsigned real_if;
} Finding;

typedef struct {
    char name[NAME_SIZE];
    char hash[HASH_TEXT_SIZE]; /* of source and manifest; blind to a BOM, CRs and JSON spacing */
    char *source;              /* without BOM and CRs; with what was included or defined */
    char *manifest;            /* NULL if there is none */
    char *file;                /* names the source in messages */
    char *options;             /* an argz vector of workload_read()'s options */
    size_t options_size;
    Finding *findings;
    size_t n_findings;
    Helper *helpers; /* in source order */
    HelperUse *helper_uses;
    size_t n_helpers, n_helper_uses;
    unsigned n_arrays, n_kernels, n_scalars;
    WorkloadArray arrays[MAX_ARRAYS];
    Kernel kernels[MAX_KERNELS];
    Scalar scalars[MAX_SCALARS];
    unsigned first_input; /* the array that a reply's `layout` and a pipeline are about */
    unsigned ranks;       /* 1 << rank for each that has a meaning */
    double relative_tolerance, absolute_tolerance;
    bool relative_tolerance_given, absolute_tolerance_given; /* by the manifest */
    bool values_may_steer; /* what is read may reach an address or a loop's condition */
} Workload;

/* A workload as its author wrote it. The file names appear in errors, as "name:line: cause". */
typedef struct {
    const char *name;
    const char *source, *source_file;
    const char *manifest, *manifest_file; /* may be NULL */
} WorkloadText;

/* Varlink type WorkloadText. The strings are borrowed. */
int workload_text_from_json(const json_t *json, WorkloadText *ret);

/* The same type from a workload, or NULL for lack of memory. */
json_t *workload_to_json(const Workload *workload);

/* For a client: reads a NULL source or manifest from its file, applies the -I and -D of `options`,
 * which ends with NULL or is NULL, brings in what is included, and parses. `source_file` is
 * required, and its folder is searched first. */
int workload_read(const WorkloadText *text, const char *const *options, Workload **ret);

/* Opens no file. With no manifest every array has the problem's format and shares the first input's
 * recipe. A fault in either text is -ENOEXEC. */
int workload_parse(const WorkloadText *text, Workload **ret);
int workload_copy(const Workload *from, Workload **ret);
void workload_free(Workload *workload);
DEFINE_CLEANUP(Workload *, workload_free)

/* The built-in pattern of that name, parsed once and never freed, or NULL. Thread-safe. */
const Workload *workload_builtin(const char *name);

/* The same by position, or NULL past the last. */
const Workload *workload_builtin_at(size_t index);

/* Fails with -ENOEXEC, naming the scalar, unless the manifest gives each a value to tune with. */
int workload_check_scalars(const Workload *workload);

/* Fails with -ENOEXEC, giving file, line and remedy, if a result would depend on the layout. For
 * source that is about to be built or tuned: parsing accepts it, so that stored records open. */
int workload_check_kernels(const Workload *workload, const Format *problem);

/* Appends to `note`, after "; ", each warning that it lacks: a total that can wrap, and the like.
 */
#define NOTE_SIZE 2048
void workload_add_warnings(const Workload *workload, const Format *problem, char *note,
                           size_t size);

/* The user's own file and line for an offset in the source. */
Place workload_place(const Workload *workload, size_t offset);

/* Checks that the text can name an array, scalar or kernel, and copies it. */
int identifier_copy(const char *text, size_t length, char ret[NAME_SIZE]);

/* The index of the array of that name, which is added if it is new. */
int workload_add_array(Workload *workload, const char *name);

/* Makes two arrays, and those tied to either, share a recipe. */
void workload_tie_arrays(Workload *workload, unsigned a, unsigned b);

/* Array indexes by name, or -ENOENT with a sentence that lists the names. */
int workload_find_array(const Workload *workload, const char *name);

static inline bool border_is_periodic(Border border) {
    return border != BORDER_CLAMP && border != BORDER_CONSTANT;
}

static inline bool array_is_accumulator(const WorkloadArray *array) {
    return array->total && array->reduction == REDUCTION_ACCUMULATOR;
}

/* The bits that a total starts from at each launch. */
uint64_t reduction_identity(Reduction reduction, ElementType type);

/* Whether the frozen macro header has all that it uses. */
bool workload_suits_header(const Workload *workload);

static inline bool parameter_is_array(const Parameter *parameter) {
    return parameter->kind != PARAMETER_SCALAR && parameter->kind != PARAMETER_LOCAL;
}

static inline bool parameter_is_written(const Parameter *parameter) {
    return parameter->kind == PARAMETER_OUT || parameter->kind == PARAMETER_INOUT ||
           parameter->kind == PARAMETER_SUM;
}

static inline bool kernel_walks(const Kernel *kernel) {
    return kernel->form == FORM_ROW || kernel->form == FORM_COLUMN;
}

bool kernel_accumulates(const Workload *workload, const Kernel *kernel);

static inline bool kernel_may_loop(const Kernel *kernel) {
    return kernel->form != FORM_ROW && kernel->form != FORM_GROUP;
}

/* The points of a kernel's domain that the parameter covers, for an array of that shape. */
Shape parameter_points(const Parameter *parameter, Shape shape);

/* The parameter that a kernel runs over: its first LT_OUT or LT_INOUT, else its first input. */
const Parameter *kernel_domain(const Kernel *kernel);

/* Its one LT_IN_TILED or LT_IN_TRANSPOSED parameter, or NULL. */
const Parameter *kernel_tiled(const Kernel *kernel);

static inline bool kernel_transposes(const Kernel *kernel) {
    return kernel_tiled(kernel) && kernel_tiled(kernel)->kind == PARAMETER_TRANSPOSED;
}

/* Every array's format for a problem. Fails if the problem has no meaning for this workload. */
int workload_formats(const Workload *workload, const Format *problem, Format ret[MAX_ARRAYS]);

/* Whether the arrays that a kernel writes or transposes cover the same points. */
int kernel_check_formats(const Workload *workload, const Kernel *kernel, const Format *formats);

/* Useful bytes that one pass reads plus writes. Padding does not count. */
uint64_t workload_traffic_bytes(const Workload *workload, const Format formats[MAX_ARRAYS]);
