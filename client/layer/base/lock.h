#pragma once

#include "schema/base/base.h"

#include <pthread.h>

DEFINE_CLEANUP(pthread_mutex_t *, pthread_mutex_unlock)

/* Holds the mutex to the end of the scope. */
#define LOCKED(mutex) \
    CLEANUP(pthread_mutex_unlock) pthread_mutex_t *held_lock = (pthread_mutex_lock(mutex), mutex)
