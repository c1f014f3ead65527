/* The pass of a workload with no kernel: its first input goes to the device and back. */
#pragma once

#include "client/library/opencl/opencl.h"
#include "schema/plan/plan.h"

/* Random host data of one format, room for its return, and the array of the latest plan.
 * Unless a call says `whole`, a large array's first rows stand in for it, and the time is scaled.
 */
typedef struct RoundTrip RoundTrip;

int round_trip_new(cl_command_queue queue, const Format *format, RoundTrip **ret);
void round_trip_free(RoundTrip *trip);
DEFINE_CLEANUP(RoundTrip *, round_trip_free)

/* One trip in the plan's layout and way, through a poisoned array into poisoned host memory.
 * -EBADMSG, naming the first wrong byte, unless every bit returns. */
int round_trip_verify(RoundTrip *trip, const Plan *plan, bool whole);

/* One trip on the host's clock. Plans may alternate: allocating and warming up are not timed. */
int round_trip_time(RoundTrip *trip, const Plan *plan, bool whole, uint64_t *ret_ns);
