/* The daemon's log is its standard error, which systemd keeps in the journal. */
#pragma once

/* Drivers and clients supply parts of these lines, so control characters are replaced. */
__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);
