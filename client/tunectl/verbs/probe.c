#include "client/tunectl/connect/inventory.h"
#include "client/tunectl/connect/request.h"
#include "client/tunectl/print/curve.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/terminal.h"
#include "client/tunectl/verbs/verbs.h"

#include <math.h>

#define CHART_ROWS 6
#define MARGIN 10
#define CHART_COLUMNS (PAGE_COLUMNS - MARGIN - 8)
#define MAX_POINT_COLUMNS 6

static void chart_row_print(const json_t *points, double top, int row, int pitch) {
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    bool labelled = row == CHART_ROWS - 1 || row == CHART_ROWS / 2 - 1;
    Phrase bars = {""};

    EACH (point, points) {
        long eighths = lround(point_gb_per_second(point) / top * CHART_ROWS * 8) - row * 8;

        for (int i = 0; i < pitch && point_index < CHART_COLUMNS; i++)
            phrase_add(&bars, "", "%s", blocks[i && i == pitch - 1 ? 0 : MIN(MAX(eighths, 0), 8)]);
    }
    size_t size = strlen(bars.text);
    while (size && bars.text[size - 1] == ' ')
        size--;
    printf("%*s %s", MARGIN - 2, labelled ? phrase_figure(top * (row + 1) / CHART_ROWS).text : "",
           labelled ? "┤" : "│");
    text_write(stdout, ACCENT, bars.text, size);
    putchar('\n');
}

static void curve_print(const json_t *curve) {
    const json_t *points = child_at(curve, "points");
    double top = point_gb_per_second(curve_extreme(curve, true));
    int used = 0;

    if (top == 0)
        return;
    int pitch = MIN(MAX(CHART_COLUMNS / (int)json_array_size(points), 1), MAX_POINT_COLUMNS);
    putchar('\n');
    print_line(BOLD, "  %s (%s)", text_at(curve, "title"), text_at(curve, "xUnit"));
    print_line(DIM, "  %s", curve_summary(curve).text);
    for (int row = CHART_ROWS - 1; row >= 0; row--)
        chart_row_print(points, top, row, pitch);
    printf("%*s", MARGIN, "GB/s  ");
    EACH (point, points) {
        int start = (int)point_index * pitch;

        if (start < CHART_COLUMNS && (!used || start > used))
            used += printf("%*s%s", start - used, "", point_label(point).text);
    }
    putchar('\n');
}

static void probes_print(const json_t *reply) {
    EACH (probe, child_at(reply, "probes")) {
        if (probe_index)
            putchar('\n');
        print_line(BOLD, "%s, driver %s, %s", text_at(probe, "deviceName"),
                   text_at(probe, "driverVersion"),
                   phrase_date(number_at(probe, "probedAtUnixSeconds")).text);
        EACH (curve, child_at(probe, "curves"))
            curve_print(curve);
    }
    if (json_array_size(child_at(reply, "probes")) == 0)
        print_line(PLAIN, "No curves are stored. `tunectl probe` measures them.");
}

int verb_probe(const Arguments *arguments) {
    CLEANUP(daemons) Daemons daemons = {0};
    json_auto_t *request = NULL, *inventory = NULL, *probes = NULL;

    if (arguments->option[OPTION_STORED]) {
        TRY(daemons_reach(arguments, REACH_BOTH, &daemons));
        TRY(inventory_devices(arguments, &daemons, "ListDevices", &inventory));
        TRY(inventory_add_probes(&daemons, inventory));
        probes = json_incref(child_at(inventory, "probes"));
    } else {
        TRY(request_new(arguments, &request));
        TRY(daemons_reach(arguments, REACH_TUNING, &daemons));
        TRY(daemon_follow(daemons.each[0], "RunProbe", request, "probe", &probes));
    }

    json_auto_t *reply = json_pack("{s:O}", "probes", probes);
    return verb_output(arguments, reply, probes_print);
}
