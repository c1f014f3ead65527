/* A walk's blocks, loaded well before the body needs them. */
#include "client/generate/scans.h"

bool holds_any(const Printer *printer) {
    EACH_ARRAY (printer, array)
        if (array->held)
            return true;
    return false;
}

void batches_declare(Printer *printer) {
    EACH_ARRAY (printer, array)
        if (array->held)
            print_for(array, "%s $n_now[%u], $n_next[%u] = {0};",
                      chunk_type(array, chunk_bytes(array, array->run)),
                      batch_blocks(printer) * held_chunks(array),
                      batch_blocks(printer) * held_chunks(array));
}

static const char *batch_open(Printer *printer, const Walk *walk, const char *start) {
    const char *n = open_unrolled(printer, "n", batch_blocks(printer));
    const char *at = plus(printer, start, scaled(printer, n, walk->stride));

    print(printer, "$k_move(here, %s, %s, z0);", walk->axis == AXIS_X ? at : "x0",
          walk->axis == AXIS_Y ? at : "y0");
    return n;
}

void batch_load_print(Printer *printer, const Walk *walk, const char *start) {
    const unsigned depth = printer->depth;
    const char *n = batch_open(printer, walk, start);

    EACH_ARRAY (printer, array)
        if (array->held)
            print_for(array, "$a_hold($H, %s);",
                      plus(printer, "$n_next", scaled(printer, n, held_chunks(array))));
    close_to(printer, depth);
}

void batch_advance_print(Printer *printer) {
    EACH_ARRAY (printer, array)
        if (array->held)
            print_for(array, "LT_UNROLL for (int n = 0; n < %u; n++)\n    $n_now[n] = $n_next[n];",
                      batch_blocks(printer) * held_chunks(array));
}

void batch_results_declare(Printer *printer) {
    EACH_ARRAY (printer, array) {
        const unsigned elements = batch_blocks(printer) * block_elements(array);

        if (array_is_written(array))
            print_for(array, "$b $n_results[%u];", elements);
        if (array_is_marked(array))
            print_for(array, "$b $n_results_marks[%u];", elements);
    }
}

static void results_select(Printer *printer, const char *n) {
    EACH_ARRAY (printer, array) {
        const char *first = scaled(printer, n, block_elements(array));

        if (array_is_written(array))
            print_for(array, "$A.block = %s;", plus(printer, "$n_results", first));
        if (array_is_marked(array))
            print_for(array, "$A.block_marks = %s;", plus(printer, "$n_results_marks", first));
    }
}

void batch_visit_print(Printer *printer, const Walk *walk, const char *start, Visit visit) {
    const unsigned depth = printer->depth;
    const char *n = batch_open(printer, walk, start);

    EACH_ARRAY (printer, array)
        if (array->held)
            print_for(array, "$A.held = %s;",
                      plus(printer, "$n_now", scaled(printer, n, held_chunks(array))));
    if (visit.unstored)
        results_select(printer, n);
    visit.held = true;
    visit_block_print(printer, &visit);
    close_to(printer, depth);
}

void batch_store_print(const Array *array, const Walk *walk, const char *start) {
    Printer *printer = array->printer;
    const unsigned depth = printer->depth;

    results_select(printer, batch_open(printer, walk, start));
    print_for(array, "$a_store_block($H);");
    close_to(printer, depth);
}
