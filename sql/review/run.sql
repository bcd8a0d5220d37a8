-- One run.
FROM runs WHERE run = $run
