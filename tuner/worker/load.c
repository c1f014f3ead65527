#include "tuner/worker/load.h"

#include <math.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* The kernel counts in ticks, which are too coarse for less. */
#define LEAST_NS 500000000

static double used_seconds(int who) {
    struct rusage usage = {0};

    getrusage(who, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

Load load_now(void) {
    Load load = {now_ns(), 0, used_seconds(RUSAGE_SELF) + used_seconds(RUSAGE_CHILDREN), 0};
    FILE *file = fopen("/proc/stat", "re");
    cpu_set_t cores = {0};
    char line[256], *at;

    if (!file)
        return load;
    sched_getaffinity(0, sizeof cores, &cores);
    /* A line for all cores, then "cpuN user nice system ..." for each. */
    for (bool first = true; fgets(line, sizeof line, file) && strncmp(line, "cpu", 3) == 0;
         first = false) {
        if (first || !CPU_ISSET(strtoul(line + 3, &at, 10), &cores))
            continue;
        load.cores++;
        for (unsigned column = 0; column < 3; column++)
            load.busy_seconds += strtod(at, &at) / (double)sysconf(_SC_CLK_TCK);
    }
    fclose(file);
    return load;
}

double load_of_others(const Load *since) {
    Load now = load_now();
    double others = now.busy_seconds - since->busy_seconds - (now.own_seconds - since->own_seconds);

    if (now.cores == 0 || now.at_ns - since->at_ns < LEAST_NS)
        return 0;
    return fmin(fmax(others * 1e9 / (double)(now.at_ns - since->at_ns) / now.cores, 0), 1);
}
