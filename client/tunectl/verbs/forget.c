#include "client/tunectl/connect/daemons.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/verbs/verbs.h"

static void removal_print(const json_t *reply) {
    print_line(PLAIN, "Removed %s.", phrase_count(number_at(reply, "results"), "result").text);
}

int verb_forget(const Arguments *arguments) {
    CLEANUP(daemons) Daemons daemons = {0};
    const char *name = arguments->operands[0];
    json_auto_t *request = json_pack("{s:o}", "name", text_to_json(name)), *reply = NULL;

    if (arguments->option[OPTION_DEVICE] || strchr(name, '@'))
        return fail(EINVAL, "forget takes a bare name, and acts on all its cases and devices");
    TRY(daemons_reach(arguments, REACH_OWN, &daemons));
    int result = daemon_call(daemons.each[0], "RemoveKernels", request, &reply);
    if (result == -ENOENT)
        return fail(ENOENT,
                    "%s; for a kernel that you submitted, use `tunectl workloads --remove NAME`",
                    failure());
    TRY(result);
    return verb_output(arguments, reply, removal_print);
}
