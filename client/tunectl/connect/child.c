#include "client/tunectl/connect/child.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    sigset_t held, inherited_mask;
    struct sigaction inherited_child_action;
} signals;

void signals_hold(void) {
    static const int job_control[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};

    sigfillset(&signals.held);
    for (size_t i = 0; i < COUNT_OF(job_control); i++)
        sigdelset(&signals.held, job_control[i]);
    sigprocmask(SIG_BLOCK, &signals.held, &signals.inherited_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &signals.inherited_child_action);
}

static bool signal_asks_to_end(int number) {
    struct sigaction action;

    sigaction(number, NULL, &action);
    return action.sa_handler != SIG_IGN &&
           (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT);
}

/* The terminal signals the whole process group, and a second Ctrl-C means more than the first. */
static bool child_has_signal(pid_t child, const siginfo_t *signal) {
    if (signal->si_code == SI_KERNEL)
        return signal->si_signo != SIGHUP && signal->si_signo != SIGALRM &&
               getpgid(child) == getpgrp();
    return signal->si_pid == child;
}

/* `early` has the signals that came before there was a child. */
static void child_wait(pid_t child, sigset_t early, ChildEnd *ret) {
    for (;;) {
        siginfo_t signal;
        int status;

        if (sigwaitinfo(&signals.held, &signal) < 0)
            continue;
        ret->interrupted |= signal_asks_to_end(signal.si_signo);
        if (signal.si_signo != SIGCHLD) {
            /* One from ourselves is the SIGPIPE of a closed standard error. */
            if (signal.si_pid != getpid() &&
                (sigismember(&early, signal.si_signo) || !child_has_signal(child, &signal)))
                kill(child, signal.si_signo);
            sigdelset(&early, signal.si_signo);
        } else if (waitpid(child, &status, WNOHANG) == child) {
            ret->status =
                WIFSIGNALED(status) ? EXIT_BY_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
            return;
        }
    }
}

int child_run(int (*run)(void *context), void *context, ChildEnd *ret) {
    sigset_t early;

    fflush(NULL);
    sigpending(&early);
    pid_t child = fork();
    if (child < 0)
        return fail(EIO, "cannot start a process: %m");
    if (child == 0) {
        /* SIGKILL cannot be passed on in any other way. */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigaction(SIGCHLD, &signals.inherited_child_action, NULL);
        sigprocmask(SIG_SETMASK, &signals.inherited_mask, NULL);
        int status = run(context);
        fflush(NULL);
        _exit(status);
    }
    *ret = (ChildEnd){0};
    child_wait(child, early, ret);
    return 0;
}

void exit_by_signal(int number) {
    sigset_t only;

    /* A core of ours would replace the command's. */
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    _exit(128 + number);
}
