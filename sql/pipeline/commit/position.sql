-- How far a table's records have got, and how many commits it and its inputs have made.
SELECT
  COALESCE(MAX(IF({{ is_one_of([table]) }}, commits, NULL)), 0) AS sequence,
  COALESCE(SUM(commits), 0) AS records
FROM ({{ commits_by_table(ctl('execucao'), tables) }}) AS progress
