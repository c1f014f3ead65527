#include "client/tunectl/verbs/records.h"

#include "schema/protocol/export.h"

#include <string.h>

typedef struct {
    RecordReader reader;
    RecordVisitor *visit;
    void *context;
} Reading;

static int record_visit(json_t *record, void *context) {
    Reading *reading = context;
    RecordKind kind;
    json_t *body;

    TRY(record_read(&reading->reader, record, &kind, &body));
    return reading->visit(kind, body, reading->context);
}

int records_each(const char *path, RecordVisitor *visit, void *context) {
    bool piped = strcmp(path, "-") == 0;
    const char *name = piped ? "standard input" : path;
    FILE *file = piped ? stdin : fopen(path, "re");
    Reading reading = {.visit = visit, .context = context};

    if (!file)
        return fail(EIO, "cannot read %s: %s", path, strerror(errno));
    int result = record_file_each(file, name, record_visit, &reading);
    if (!piped)
        fclose(file);
    if (result == 0 && record_reader_finish(&reading.reader) < 0)
        result = fail(EINVAL, "%s: %s", name, failure());
    return result == -EINVAL ? -EBADMSG : result;
}
