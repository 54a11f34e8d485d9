SELECT COALESCE(SUM(commits), 0) AS records
FROM ({{ commits_by_table(ctl('execucao'), none) }}) AS progress
