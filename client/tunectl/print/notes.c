#include "client/tunectl/print/notes.h"

#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/terminal.h"

#define MAX_NOTES 10
#define MAX_SUBJECTS_NAMED 3

void notes_add(Notes *notes, const char *subject, const char *note) {
    json_t *known = child_at(notes->subjects, note);

    if (!*note)
        return;
    if (!known && json_object_size(notes->subjects) == MAX_NOTES) {
        notes->left_out++;
        return;
    }
    if (!notes->subjects)
        notes->subjects = json_object();
    if (!known) {
        known = json_pack("{s:[]}", "names");
        json_object_set_new_nocheck(notes->subjects, note, known);
    }
    json_object_set_new(known, "count", json_real(number_at(known, "count") + 1));
    if (number_at(known, "count") <= MAX_SUBJECTS_NAMED)
        json_array_append_new(child_at(known, "names"), json_string_nocheck(subject));
}

void notes_print(const Notes *notes) {
    const char *note;
    json_t *known;

    json_object_foreach (notes->subjects, note, known) {
        double unnamed = number_at(known, "count") - MAX_SUBJECTS_NAMED;
        Phrase names = {""};

        EACH (name, child_at(known, "names"))
            phrase_add(&names, ", ", "%s", json_string_value(name));
        if (unnamed > 0)
            phrase_add(&names, " and ", "%.0f more", unnamed);
        print_line(WARN, "  Note on %s: %s", names.text, note);
    }
    if (notes->left_out)
        print_line(WARN, "  Notes on %s are left out; `tunectl explain` and --json show them.",
                   phrase_count((double)notes->left_out, "more result").text);
}
