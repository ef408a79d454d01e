"""Design files, the jobs behind the commands, batches, studies and reports."""
