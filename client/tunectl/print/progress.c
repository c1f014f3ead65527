#include "client/tunectl/print/progress.h"

#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/terminal.h"

#include <sys/ioctl.h>

#define BAR_COLUMNS 20
#define PLAIN_LINE_INTERVAL_NS UINT64_C(10000000000)
#define ERASE_LINE "\r\033[K"

static void bar_draw(double share, const char *words) {
    struct winsize window = {0};
    Phrase bar = phrase_bar(share, BAR_COLUMNS);
    int rest = BAR_COLUMNS - (int)text_columns(bar.text, strlen(bar.text));
    CLEANUP(free)
    char *line = text_escape(phrase("[%s%*s] %s", bar.text, rest, "", words).text, "");

    ioctl(fileno(stderr), TIOCGWINSZ, &window);
    fprintf(stderr, ERASE_LINE "%.*s", (int)text_fit(line, window.ws_col ? window.ws_col - 1 : 79),
            line);
}

void progress_show(Progress *progress, const json_t *report) {
    double share = number_at(report, "permille") / 1000, total = number_at(report, "problemsTotal");
    Phrase subject = phrase("%s", text_at(report, "problem"));
    Phrase words = phrase("%3.0f%%", share * 100);

    if (!progress->printed_ns)
        progress->printed_ns = now_ns();
    if (child_at(report, "remainingMs"))
        phrase_add(&words, ", ", "%s left",
                   phrase_span(number_at(report, "remainingMs") / 1e3).text);
    if (total > 1)
        subject = phrase("%.0f/%.0f %s", MIN(number_at(report, "problemsDone") + 1, total), total,
                         subject.text);
    phrase_add(&words, "  ", "%s", subject.text);

    if (terminal_is_smart(stderr)) {
        phrase_add(&words, ": ", "%s", text_at(report, "step"));
        bar_draw(share, words.text);
        progress->bar_drawn = true;
    } else if (share >= 0.01 && now_ns() - progress->printed_ns > PLAIN_LINE_INTERVAL_NS) {
        CLEANUP(free) char *device = text_escape(text_at(report, "deviceName"), "");

        print_notice("%s on %s", words.text, device);
        progress->printed_ns = now_ns();
    }
}

void progress_at_exit(Progress *progress) {
    if (progress->bar_drawn)
        fputs(ERASE_LINE, stderr);
}
