/* What the printers of row and column kernels share. */
#pragma once

#include "client/generate/printer.h"

typedef struct {
    unsigned axis;        /* that is walked */
    const char *position; /* x0 or y0 */
    unsigned stride;      /* from one block to the next */
    unsigned states;
    Visit visit;
} Walk;

/* batches.c. A batch is so many blocks, which arrays load at once. Each has room for this one and
 * the next. */
static inline unsigned batch_blocks(const Printer *printer) {
    return MAX(printer->code.prefetch, 1);
}

bool holds_any(const Printer *printer);
void batches_declare(Printer *printer);
void batch_load_print(Printer *printer, const Walk *walk, const char *start);
void batch_advance_print(Printer *printer);
void batch_visit_print(Printer *printer, const Walk *walk, const char *start, Visit visit);
/* Room for a batch's results, and their stores, where its visit leaves them unstored. */
void batch_results_declare(Printer *printer);
void batch_store_print(const Array *array, const Walk *walk, const char *start);

/* splits.c: several work-items share each walk. `member` and `walk` number them and their walk. */
void split_print(Printer *printer, const Walk *walk);
/* Whether the batch from that start can go by whole blocks, and its visit if it cannot. */
const char *batch_is_whole(Printer *printer, const Walk *walk, const char *start);
void batch_pixels_print(Printer *printer, const Walk *walk, Visit visit);

/* shelves.c: a relay along rows. */
void shelves_print(Printer *printer, const Walk *walk);
