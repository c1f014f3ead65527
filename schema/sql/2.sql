-- Takes a database from version 1 to 2. A released file never changes: add 3.sql.

-- One row for each case of an ordinary kernel, on one model and driver.
CREATE TABLE kernels (
  id INTEGER PRIMARY KEY,
  model TEXT NOT NULL,
  driver TEXT NOT NULL,
  program TEXT NOT NULL,
  case_key TEXT NOT NULL,
  name TEXT NOT NULL,
  rewriter INTEGER NOT NULL,
  tuned_at INTEGER NOT NULL,
  recording TEXT, -- the folder of a recording that its user kept
  summary TEXT NOT NULL, -- a KernelResult without recording, steps and candidates
  steps TEXT,
  candidates TEXT,
  UNIQUE (model, program, case_key, driver)
) STRICT;
CREATE INDEX kernels_by_program ON kernels (model, program);
CREATE INDEX kernels_by_name ON kernels (name);

-- The arrays that a problem pins, a byte for each.
ALTER TABLE results ADD COLUMN pins INTEGER NOT NULL DEFAULT 0;
DROP INDEX results_by_problem;
CREATE UNIQUE INDEX results_by_problem ON results
  (model, pattern, type, channels, rank, x, y, z, w, storages, orders, widths, padding, pins, driver,
   hash);

-- The oldest version of the export that can hold the result.
ALTER TABLE results ADD COLUMN export_version INTEGER NOT NULL DEFAULT 1;
CREATE INDEX results_past_version_1 ON results (model, pattern) WHERE export_version > 1;

-- These columns only rank records. One that is dated ahead of the clock ranks last.
UPDATE results SET tuned_at = 0 WHERE tuned_at > strftime('%s', 'now') + 300;
UPDATE probes SET probed_at = 0 WHERE probed_at > strftime('%s', 'now') + 300;
