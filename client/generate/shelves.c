/* A relay along rows. Members move adjacent blocks between memory and *shelves* in local memory,
 * and one *runner* for each row runs the body over them, in order. plan_local_bytes has their size.
 */
#include "client/generate/scans.h"

/* A runner stores any other array's results itself. */
static bool shelves_results(const Array *array) {
    return array_is_written(array) && array->covers && array_is_buffer(array) &&
           !array_is_marked(array);
}

static const char *shelf_type(const Array *array) {
    return chunk_type(array, chunk_bytes(array, array->run));
}

static unsigned turn_blocks(const Printer *printer) {
    return printer->code.split * batch_blocks(printer);
}

/* An odd number, so that runners meet in no bank. */
static unsigned shelf_chunks(const Array *array) {
    return turn_blocks(array->printer) * held_chunks(array) | 1;
}

static void shelf_declare(const Array *array, const char *name) {

    print_for(array,
              "__local %s *$n_%s = (__local %s *)room;\n"
              "room += (walks * %u + 15) / 16;",
              shelf_type(array), name, shelf_type(array),
              shelf_chunks(array) * chunk_bytes(array, array->run));
}

static void shelves_declare(Printer *printer) {
    print(printer, "const int walks = get_local_size(1) * get_local_size(2);\n"
                   "__local uint4 *room = (__local uint4 *)(scratch + (size_t)scratch / 8 %% 2);");
    EACH_ARRAY (printer, array) {
        if (array->held)
            shelf_declare(array, "inputs");
        if (shelves_results(array))
            shelf_declare(array, "outputs");
    }
}

/* The same chunk of all blocks lies together, so that members meet in no bank. */
static const char *shelf_place(const Array *array, const char *block, const char *chunk) {
    Printer *printer = array->printer;

    return plus(printer, scaled(printer, "walk", shelf_chunks(array)),
                plus(printer, scaled(printer, chunk, turn_blocks(printer)), block));
}

/* Opens a loop over the blocks that the member moves in that turn, and gives their number. */
static const char *own_blocks_open(Printer *printer, const Walk *walk, const char *turn) {
    const char *n = open_unrolled(printer, "n", batch_blocks(printer));

    print(printer,
          "const int block = %s;\nconst lt_index start = %s + (int)((uint)block / %u * %u);",
          plus(printer, scaled(printer, n, printer->code.split), "member"), turn,
          batch_blocks(printer), batch_blocks(printer) * walk->stride);
    print(printer, "if (%s) {\n$k_move(here, %s + %s, y0, z0);",
          batch_is_whole(printer, walk, "start"), turn, scaled(printer, "block", walk->stride));
    return n;
}

static void load_print(Printer *printer, const Walk *walk, const char *turn) {
    const unsigned depth = printer->depth;

    print(printer, "{");
    const char *n = own_blocks_open(printer, walk, turn);
    EACH_ARRAY (printer, array)
        if (array->held)
            print_for(array, "$a_hold($H, %s);",
                      plus(printer, "$n_next", scaled(printer, n, held_chunks(array))));
    close_to(printer, depth);
}

/* From what the member loaded to the shelves, or from there to the batch that is visited next. */
static void inputs_move_print(const Array *array, bool onto) {
    Printer *printer = array->printer;
    const unsigned depth = printer->depth;
    const char *n = open_unrolled(printer, "n", batch_blocks(printer));
    const char *k = open_unrolled(printer, "k", held_chunks(array));
    const char *own = plus(printer, scaled(printer, n, held_chunks(array)), k);
    const char *block = onto ? plus(printer, scaled(printer, n, printer->code.split), "member")
                             : plus(printer, scaled(printer, "leg", batch_blocks(printer)), n);

    if (onto)
        print_for(array, "$n_inputs[%s] = $n_next[%s];", shelf_place(array, block, k), own);
    else
        print_for(array, "$n_now[%s] = $n_inputs[%s];", own, shelf_place(array, block, k));
    close_to(printer, depth);
}

static void results_shelve_print(const Array *array) {
    Printer *printer = array->printer;
    const unsigned depth = printer->depth, bytes = chunk_bytes(array, array->run);

    print(printer, "{");
    const char *n = open_unrolled(printer, "n", batch_blocks(printer));
    const char *k = open_unrolled(printer, "k", held_chunks(array));
    const char *block = plus(printer, scaled(printer, "leg", batch_blocks(printer)), n);
    const char *first = plus(printer, scaled(printer, n, block_elements(array)),
                             scaled(printer, k, bytes / array->type->bytes));

    print_for(array, "const $b *part = %s;\n$n_outputs[%s] = %s;",
              plus(printer, "$n_results", first), shelf_place(array, block, k),
              chunk_packed(array, bytes, "part"));
    close_to(printer, depth);
}

/* The runners are a group's first work-items, which a GPU runs side by side. */
static void runner_open(Printer *printer) {
    print(printer, "const int shift = (int)lt_item() - (int)get_local_id(1);\n"
                   "const lt_index run_y0 = y0 + shift;\n"
                   "const int run_walk = walk + shift;");
    print(printer,
          "if (lt_item() < get_local_size(1) && run_y0 < launch.s1%s) {\n"
          "const lt_index y0 = run_y0;\nconst int walk = run_walk;",
          and_slab_exists(printer));
    if (has_block_path(printer))
        print(printer, "const bool aligned = $k_fits($H, 0);");
}

static void legs_print(Printer *printer, const Walk *walk) {
    const unsigned depth = printer->depth;
    Visit visit = walk->visit;

    runner_open(printer);
    print(printer,
          "LT_ROLLED for (int leg = 0; leg < %u; leg++) {\n"
          "const lt_index start = turn + %s;",
          printer->code.split, scaled(printer, "leg", batch_blocks(printer) * walk->stride));
    if (has_block_path(printer)) {
        print(printer, "if (%s) {", batch_is_whole(printer, walk, "start"));
        batch_results_declare(printer);
        EACH_ARRAY (printer, array)
            if (array->held)
                inputs_move_print(array, false);
        visit.unstored = true;
        batch_visit_print(printer, walk, "start", visit);
        EACH_ARRAY (printer, array)
            if (shelves_results(array))
                results_shelve_print(array);
            else if (array_is_written(array))
                batch_store_print(array, walk, "start");
        print(printer, "} else {");
    }
    batch_pixels_print(printer, walk, walk->visit);
    close_to(printer, depth);
}

static void store_print(const Array *array, const Walk *walk) {
    Printer *printer = array->printer;
    const unsigned depth = printer->depth, per_run = held_chunks(array) / runs_count(array);
    const char *place, *number;

    print(printer, "{");
    own_blocks_open(printer, walk, "turn");
    runs_open(array, &place, &number);
    const char *k = open_unrolled(printer, "k", per_run);
    print_for(array, "((__global %s *)$a_address($H, %s))[%s] = $n_outputs[%s];", shelf_type(array),
              place, k,
              shelf_place(array, "block", plus(printer, scaled(printer, number, per_run), k)));
    close_to(printer, depth);
}

void shelves_print(Printer *printer, const Walk *walk) {
    const unsigned pixels = turn_blocks(printer) * walk->stride;

    print(printer, "$k_State states[1] = {0};\nlt_index turn = %s;",
          from_origin(printer, AXIS_X, "0"));
    if (has_block_path(printer))
        shelves_declare(printer);
    if (holds_any(printer)) {
        batches_declare(printer);
        load_print(printer, walk, "turn");
    }
    print(printer, "LT_ROLLED for (; turn < launch.s0; turn += %u) {", pixels);
    EACH_ARRAY (printer, array)
        if (array->held)
            inputs_move_print(array, true);
    if (holds_any(printer))
        load_print(printer, walk, snippet(printer, "turn + %u", pixels));
    print(printer, "barrier(CLK_LOCAL_MEM_FENCE);");
    legs_print(printer, walk);
    print(printer, "barrier(CLK_LOCAL_MEM_FENCE);");
    EACH_ARRAY (printer, array)
        if (has_block_path(printer) && shelves_results(array))
            store_print(array, walk);
    print(printer, "}");
}
