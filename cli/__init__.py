"""Arguments in; tables, progress and exit codes out."""
