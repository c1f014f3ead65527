"""One module for each section, with a function run(session, report)."""
