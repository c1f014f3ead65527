/* A workload: kernels written against the accessor header, and what its manifest adds.
 * Arrays and scalars are known by name across the kernels, in order of first appearance. One pass
 * launches every kernel once, in source order. A workload with no kernel measures transfers. */
#pragma once

#include "schema/model/recipe.h"
#include "schema/workload/locate.h"

#define MAX_SOURCE_BYTES 262144
#define MAX_SCALARS 16
#define MAX_PARAMETERS 24
#define ALL_RANKS 0x1eU

typedef enum {
    FORM_PIXEL,  /* LT_KERNEL(name, ...) */
    FORM_COLUMN, /* LT_COLUMN_KERNEL(name, State, ...) */
    FORM_ROW,    /* LT_ROW_KERNEL(name, State, ...) */
    FORM_SUM,    /* LT_SUM_KERNEL(name, ...) */
    FORM_GROUP,  /* LT_GROUP_KERNEL(name, ...): may hold barriers */
} KernelForm;

typedef enum {
    PARAMETER_IN,         /* LT_IN(a), LT_IN_BLOCK(a, nx, ny) */
    PARAMETER_TILED,      /* LT_IN_TILED(a, halo_x, halo_y); FORM_PIXEL only */
    PARAMETER_TRANSPOSED, /* LT_IN_TRANSPOSED(a); FORM_PIXEL only */
    PARAMETER_OUT,        /* LT_OUT(a), LT_OUT_BLOCK(a, nx, ny) */
    PARAMETER_INOUT,      /* LT_INOUT(a) */
    PARAMETER_SUM,        /* LT_SUM(a); FORM_SUM only */
    PARAMETER_SCALAR,     /* LT_ARG(type, name) */
    PARAMETER_LOCAL,      /* LT_LOCAL(type, name, count); FORM_GROUP only; takes no argument */
} ParameterKind;

typedef struct {
    ParameterKind kind;
    unsigned index;    /* into the workload's arrays or scalars */
    unsigned block[2]; /* pixels of this array per point of the kernel's domain; 1 to 4 */
    unsigned halo[2];  /* 0 to 16 */
} Parameter;

typedef struct {
    char name[NAME_SIZE];
    KernelForm form;
    unsigned n_parameters;
    Parameter parameters[MAX_PARAMETERS];
    size_t begin, body, end; /* in the source: the macro's name, its {, and past its } */
    bool reads_at;           /* at computed positions, with lt_read_at */
    unsigned first_line, last_line;
    unsigned fixed_work_group[3]; /* from the manifest, which also fixes width 1; or zeroes */
} Kernel;

/* ceil(problem's extent[axis] * times / over) + plus, or `plus` alone if times is 0. */
typedef struct {
    unsigned axis, times, over;
    int64_t plus;
} ExtentRule;

typedef struct {
    char name[NAME_SIZE];
    bool input;             /* read before any kernel has written it */
    bool written;           /* by some kernel */
    bool output;            /* written, and not read by a later kernel */
    bool in_place;          /* LT_INOUT somewhere */
    bool total;             /* LT_SUM: one pixel, always plain, of type u32, f32 or f64 */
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
    SCALAR_INT,
    SCALAR_UINT,
    SCALAR_LONG,
    SCALAR_ULONG,
    SCALAR_FLOAT,
    SCALAR_DOUBLE
} ScalarType;

typedef struct {
    char name[NAME_SIZE];
    ScalarType type;
    bool has_value; /* tuning needs one, from the manifest */
    double value;
} Scalar;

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
    unsigned n_arrays, n_kernels, n_scalars;
    WorkloadArray arrays[MAX_ARRAYS];
    Kernel kernels[MAX_KERNELS];
    Scalar scalars[MAX_SCALARS];
    unsigned first_input; /* the array that a reply's `layout` and a pipeline are about */
    unsigned ranks;       /* 1 << rank for each that has a meaning */
    double relative_tolerance, absolute_tolerance;
    bool absolute_tolerance_given; /* by the manifest */
    bool values_may_steer;         /* what is read may reach an address or a loop's condition */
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

/* Prints part of the source for a compiler, with #line marks that name the user's files, and
 * without any #include <layouttune.cl>. It starts a new line. */
void workload_print(FILE *out, const Workload *workload, size_t begin, size_t end);

/* Checks that the text can name an array, scalar or kernel, and copies it. */
int identifier_copy(const char *text, size_t length, char ret[NAME_SIZE]);

/* The index of the array of that name, which is added if it is new. */
int workload_add_array(Workload *workload, const char *name);

/* Makes two arrays, and those tied to either, share a recipe. */
void workload_tie_arrays(Workload *workload, unsigned a, unsigned b);

/* Array indexes by name, or -ENOENT with a sentence that lists the names. */
int workload_find_array(const Workload *workload, const char *name);

static inline size_t scalar_bytes(const Scalar *scalar) {
    return scalar->type == SCALAR_INT || scalar->type == SCALAR_UINT || scalar->type == SCALAR_FLOAT
               ? 4
               : 8;
}

static inline bool parameter_is_array(const Parameter *parameter) {
    return parameter->kind != PARAMETER_SCALAR && parameter->kind != PARAMETER_LOCAL;
}

static inline bool parameter_is_written(const Parameter *parameter) {
    return parameter->kind == PARAMETER_OUT || parameter->kind == PARAMETER_INOUT ||
           parameter->kind == PARAMETER_SUM;
}

static inline bool kernel_may_loop(const Kernel *kernel) {
    return kernel->form != FORM_ROW && kernel->form != FORM_GROUP;
}

/* The points of a kernel's domain that the parameter covers, for an array of that shape. */
Shape parameter_points(const Parameter *parameter, Shape shape);

/* The parameter that a kernel runs over: its first LT_OUT or LT_INOUT, else its first input. */
const Parameter *kernel_domain(const Kernel *kernel);

/* Its one LT_IN_TILED or LT_IN_TRANSPOSED parameter, or NULL. */
const Parameter *kernel_tiled(const Kernel *kernel);

/* Every array's format for a problem. Fails if the problem has no meaning for this workload. */
int workload_formats(const Workload *workload, const Format *problem, Format ret[MAX_ARRAYS]);

/* Whether the arrays that a kernel writes or transposes cover the same points. */
int kernel_check_formats(const Workload *workload, const Kernel *kernel, const Format *formats);

/* Useful bytes that one pass reads plus writes. Padding does not count. */
uint64_t workload_traffic_bytes(const Workload *workload, const Format formats[MAX_ARRAYS]);
