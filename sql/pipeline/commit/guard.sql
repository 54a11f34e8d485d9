-- True while nobody else has committed to a table or to its inputs.
SELECT COALESCE(SUM(commits), 0) = {{ records }}
FROM ({{ commits_by_table(ctl('execucao'), tables) }}) AS progress
