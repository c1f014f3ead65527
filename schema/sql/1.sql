-- Takes a database from version 0 to 1. A released file never changes: add 2.sql.

CREATE TABLE workloads (
  name TEXT NOT NULL,
  hash TEXT NOT NULL,
  submitted_at INTEGER NOT NULL, -- the greatest of a name is its latest source
  source TEXT NOT NULL,
  manifest TEXT,
  UNIQUE (name, hash)
) STRICT;
CREATE INDEX workloads_by_age ON workloads (name, submitted_at, hash);

-- Narrow, because every query reads it. x is the fastest axis; extents past the rank are 1.
CREATE TABLE results (
  id INTEGER PRIMARY KEY,
  model TEXT NOT NULL,
  pattern TEXT NOT NULL,
  type TEXT NOT NULL,
  channels INTEGER NOT NULL,
  rank INTEGER NOT NULL,
  x INTEGER NOT NULL,
  y INTEGER NOT NULL,
  z INTEGER NOT NULL,
  w INTEGER NOT NULL,
  driver TEXT NOT NULL,
  hash TEXT NOT NULL,
  storages INTEGER NOT NULL, -- the constraints, as bit sets
  orders INTEGER NOT NULL,
  widths INTEGER NOT NULL,
  padding INTEGER NOT NULL,
  tuned_at INTEGER NOT NULL,
  summary TEXT NOT NULL -- a Result without options and candidates
) STRICT;
CREATE UNIQUE INDEX results_by_problem ON results
  (model, pattern, type, channels, rank, x, y, z, w, storages, orders, widths, padding, driver, hash);
CREATE INDEX results_by_driver ON results
  (model, pattern, type, channels, rank, driver, hash, x, y, z, w);

CREATE TABLE details (
  id INTEGER PRIMARY KEY REFERENCES results ON DELETE CASCADE,
  options TEXT,
  candidates TEXT
) STRICT;

CREATE TABLE probes (
  model TEXT NOT NULL,
  driver TEXT NOT NULL,
  probed_at INTEGER NOT NULL,
  probe TEXT NOT NULL,
  UNIQUE (model, driver)
) STRICT;

CREATE TABLE crashes (
  model TEXT NOT NULL,
  driver TEXT NOT NULL,
  pattern TEXT NOT NULL,
  hash TEXT NOT NULL,
  type TEXT NOT NULL,
  channels INTEGER NOT NULL,
  rank INTEGER NOT NULL,
  x INTEGER NOT NULL,
  y INTEGER NOT NULL,
  z INTEGER NOT NULL,
  w INTEGER NOT NULL,
  recipe TEXT NOT NULL,
  candidate TEXT NOT NULL,
  UNIQUE (model, driver, pattern, hash, type, channels, rank, x, y, z, w, recipe)
) STRICT;
