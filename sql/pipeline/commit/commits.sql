{{ commits_by_table(ctl('execucao'), tables) }}
