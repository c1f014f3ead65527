/* Loads an array's block into private memory before the body runs: to have it early in a row or
 * column, or in a loop to transpose it. */
#include "client/generate/printer.h"

unsigned held_chunks(const Array *array) {
    return runs_count(array) * array->run * array->code.step * array->type->bytes /
           (array->printer->code.loop ? array->type->bytes : chunk_bytes(array, array->run));
}

static void chunks_hold_print(const Array *array) {
    Printer *printer = array->printer;
    const unsigned per_run = held_chunks(array) / runs_count(array);
    const char *type = chunk_type(array, chunk_bytes(array, array->run)), *place, *number;

    print_for(array, "lt_inline void $a_hold($P, %s *held) {", type);
    runs_open(array, &place, &number);
    print_for(array, "const __global %s *from = (const __global %s *)$a_address($H, %s);", type,
              type, place);
    print_for(array, "%s *to = %s;", type, plus(printer, "held", scaled(printer, number, per_run)));
    const char *n = open_unrolled(printer, "n", per_run);
    print_for(array, "to[%s] = from[%s];", n, n);
}

/* The elements of a and b in turn, from the first of each or from its middle. */
static const char *interleaved(Printer *printer, unsigned lanes, unsigned first) {
    const char *list = "";

    for (unsigned lane = first; lane < first + lanes / 2; lane++)
        list = snippet(printer, "%s%sa.s%x, b.s%x", list, *list ? ", " : "", lane, lane);
    return list;
}

/* A square is the runs of one plane and slice. Interleaving its halves doubles the distance between
 * a run's elements, until the pixels of a row lie side by side. */
static void squares_hold_print(const Array *array) {
    Printer *printer = array->printer;
    const unsigned length = array->run * array->code.step, lanes = MIN(length, 16);
    const unsigned width = array->block[AXIS_X], vectors = width * length / lanes;
    const char *place, *number;

    print_for(array,
              "lt_inline void $a_hold($P, $b *held) {\ntypedef struct { $b elements[%u]; } "
              "Run;\n$b%u *vectors = ($b%u *)held;",
              length, lanes, lanes);
    runs_open(array, &place, &number);
    print_for(array, "((Run *)held)[%s] = *(const __global Run *)$a_address($H, %s);", number,
              place);
    close_to(printer, 1);

    const char *square = open_unrolled(printer, "square", array->planes * array->block[AXIS_Z]);
    print_for(array,
              "$b%u *v = %s, mixed[%u];\n"
              "LT_UNROLL for (int distance = 1; distance < %u; distance *= 2) {\n"
              "LT_UNROLL for (int n = 0; n < %u; n++) {\n"
              "const $b%u a = v[n], b = v[%u + n];",
              lanes, plus(printer, "vectors", scaled(printer, square, vectors)), vectors, width,
              vectors / 2, lanes, vectors / 2);
    print_for(array, "mixed[2 * n] = ($b%u)(%s);", lanes, interleaved(printer, lanes, 0));
    print_for(array, "mixed[2 * n + 1] = ($b%u)(%s);", lanes,
              interleaved(printer, lanes, lanes / 2));
    print(printer, "}\nLT_UNROLL for (int n = 0; n < %u; n++)\n    v[n] = mixed[n];", vectors);
}

void hold_print(const Array *array) {
    if (array->printer->code.loop)
        squares_hold_print(array);
    else
        chunks_hold_print(array);
    close_to(array->printer, 0);
    print(array->printer, "%s", "");
}
