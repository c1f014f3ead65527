#include "tests/faults/rules.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static json_t *rules;
static struct stat loaded;

int rules_open_beside(const char *suffix) {
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s%s", getenv(FAULTS_VARIABLE), suffix);
    return open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
}

/* Tests replace the file by renaming another over it. */
static void rules_refresh(void) {
    const char *path = getenv(FAULTS_VARIABLE);
    struct stat now;

    if (!path || stat(path, &now) < 0)
        return;
    if (now.st_ino == loaded.st_ino && now.st_mtim.tv_nsec == loaded.st_mtim.tv_nsec)
        return;
    json_decref(rules);
    rules = json_load_file(path, 0, NULL);
    loaded = now;
}

static bool fact_matches(const json_t *wanted, const json_t *fact) {
    if (json_is_string(wanted) && json_is_string(fact))
        return fnmatch(json_string_value(wanted), json_string_value(fact), FNM_EXTMATCH) == 0;
    return json_equal(wanted, fact);
}

static bool rule_fires(json_t *rule, const json_t *facts) {
    const char *key;
    json_t *wanted;

    json_object_foreach (json_object_get(rule, "when"), key, wanted)
        if (!fact_matches(wanted, json_object_get(facts, key)))
            return false;

    json_int_t seen = integer_at(rule, "seen"), after = integer_at(rule, "after");
    json_int_t times = integer_at(rule, "times");
    json_object_set_new(rule, "seen", json_integer(seen + 1));
    return seen >= after && (times == 0 || seen < after + times);
}

static void rule_log(const json_t *rule, json_t *facts) {
    json_object_set(facts, "rule", json_object_get(rule, "name"));
    json_object_set_new(facts, "pid", json_integer(getpid()));

    CLEANUP(free) char *line = json_dumps(facts, JSON_COMPACT);
    int fd = rules_open_beside(".log");
    dprintf(fd, "%s\n", line);
    close(fd);
}

json_t *rules_apply(json_t *facts) {
    json_t *actions = json_object(), *rule;
    size_t i;

    pthread_mutex_lock(&lock);
    rules_refresh();
    json_array_foreach (rules, i, rule) {
        if (!rule_fires(rule, facts))
            continue;
        rule_log(rule, facts);
        json_object_update(actions, json_object_get(rule, "do"));
    }
    pthread_mutex_unlock(&lock);
    json_decref(facts);

    if (json_object_get(actions, "crash")) {
        /* A driver or a sanitizer may have its own handler. */
        signal(SIGSEGV, SIG_DFL);
        raise(SIGSEGV);
    }
    if (integer_at(actions, "sleepMs"))
        usleep((useconds_t)integer_at(actions, "sleepMs") * 1000);
    while (json_object_get(actions, "hang"))
        pause();
    return actions;
}
