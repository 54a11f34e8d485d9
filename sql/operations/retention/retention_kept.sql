SELECT {{ columns | names('record') }}
FROM {{ ctl(name) }} AS record
LEFT JOIN {{ due }} AS due
  ON due.execucao_id = record.execucao_id AND due.data_particao = record.data_particao
WHERE record.data_particao IN {{ days }} AND due.execucao_id IS NULL
