#include "tuner/worker/channel.h"

#include "schema/base/fields.h"
#include "schema/protocol/wire.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static FILE *channel;

int channel_open(void) {
    int own = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

    if (own < 0 || !(channel = fdopen(own, "w")) || !freopen("/dev/null", "w", stdout))
        return fail(EIO, "taking standard output: %s", strerror(errno));
    return 0;
}

void channel_send(const char *key, json_t *value) {
    json_auto_t *line = json_pack("{s:o}", key, value);

    if (json_dumpf(line, channel, JSON_COMPACT) < 0 || fputc('\n', channel) == EOF ||
        fflush(channel) == EOF)
        _exit(EXIT_FAILURE);
}

void channel_progress(const char *step, unsigned permille) {
    channel_send("progress", json_pack("{s:s, s:i}", "step", step, "permille", (int)permille));
}

void channel_error(int code) {
    channel_send("error", json_pack("{s:s, s:o}", "name", wire_error_name(code), "message",
                                    text_to_json(failure())));
}
