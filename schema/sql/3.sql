-- Takes a database from version 2 to 3. A released file never changes: add 4.sql.

-- The original that a result was tuned against, for when it is measured again. It is never exported.
CREATE TABLE baselines (
  id INTEGER PRIMARY KEY REFERENCES results ON DELETE CASCADE,
  baseline TEXT NOT NULL
) STRICT;
