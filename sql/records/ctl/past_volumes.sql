-- What readers see of each day or, if it was never published, its latest attempt.
SELECT
  data_particao,
  linhas,
  valor,
  situacao,
  aceito_flag,
  publicado_flag,
  marcas,
  IF(data_particao >= {{ branches_from }}, filiais, NULL) AS filiais
FROM {{ ctl('medicoes') }}
WHERE {{ is_one_of([table]) }} AND data_particao BETWEEN {{ days[0] }} AND {{ days[1] }}
QUALIFY ROW_NUMBER() OVER (
  PARTITION BY data_particao ORDER BY publicado_flag DESC, sequencia DESC
) = 1
