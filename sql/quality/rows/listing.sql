{# Shown to the user, on one line. #}
SELECT chave, regras, valores, valor, brz_source_file, brz_row
FROM {{ ctl('ocorrencias') }}
WHERE data_particao = {{ day }} AND execucao_id = {{ execution_id }}
  AND {{ rule }} IN UNNEST(SPLIT(regras, ' '))
ORDER BY brz_source_file, brz_row, chave
