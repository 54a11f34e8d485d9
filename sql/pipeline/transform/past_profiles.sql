-- The profiles by which some days are judged. Before those days, the latest trusted and the latest
-- flagged ones are enough: however long a fault lasts, the days before it stay the reference.
SELECT data_particao, linhas, publicado_flag, perfil, perfil_situacao, perfil_repeticao
FROM (
  SELECT *
  FROM {{ ctl('medicoes') }}
  WHERE {{ is_one_of([table]) }} AND data_particao BETWEEN {{ since }} AND {{ last }}
  QUALIFY ROW_NUMBER() OVER (
    PARTITION BY data_particao ORDER BY publicado_flag DESC, sequencia DESC
  ) = 1
) AS shown
WHERE TRUE
QUALIFY data_particao >= {{ first }} OR ROW_NUMBER() OVER (
  PARTITION BY data_particao < {{ first }}, COALESCE(perfil_situacao = {{ flagged }}, FALSE)
  ORDER BY data_particao DESC
) <= {{ kept }}
