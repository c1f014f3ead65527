/* An export file, record by record. */
#pragma once

#include "schema/protocol/export.h"

typedef int RecordVisitor(RecordKind kind, json_t *body, void *context);

/* Checks each record and hands it on. The path "-" is standard input. A failure names the file and
 * the line, and a bad file is -EBADMSG, which is no wrong call. */
int records_each(const char *path, RecordVisitor *visit, void *context);
