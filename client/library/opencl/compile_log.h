#pragma once

/* A compiler's errors as "file:line:column: error: cause" lines, one for each place. A slip in an
 * accessor's arguments otherwise shows once for every macro that it passes through. A log that
 * names no place is kept whole. `source` is what was compiled. The caller frees the text, which is
 * NULL without memory. */
char *compile_log_condense(const char *log, const char *source);
