/* Makes one text of a source, the files that it includes and its -D options. Whoever compiles or
 * hashes that text needs no file, and it is the same wherever the files lay. */
#pragma once

#include "schema/workload/files.h"
#include "schema/workload/locate.h"

typedef struct {
    const char *name, *text;
} NamedText;

typedef struct {
    const char *text;
    const char *file;           /* names it in errors; "file" is looked for in its folder first */
    const char *const *options; /* as for option_next() */
    const NamedText *headers;   /* found by name before any file, as clCompileProgram's are */
    size_t n_headers;
    size_t max_bytes;

    /* For a program that is compiled with its own options. Its bytes stay as they are, -D is
     * followed but not printed, other options are ignored, any macro may be the driver's, and an
     * #include that is not found stays. */
    bool ordinary;
} Gathering;

/* With no -D, and no #include that is both found and possibly compiled, the text stays as it is.
 * Otherwise #line marks name each file as it was included, and the first as MAIN_FILE_MARK.
 * A fault in a file is -ENOEXEC, with file and line. */
int source_gather(const Gathering *gathering, char **ret);
