-- Changes whenever a load adds to these days, or another retention takes from them.
SELECT
  CONCAT(
    (SELECT CAST(COUNT(*) AS STRING) FROM {{ ctl('execucao') }} WHERE data_particao IN {{ days }}),
    ' ',
    (
      SELECT CAST(COALESCE(SUM(tentativas), 0) AS STRING)
      FROM {{ ctl('execucao_resumo') }}
      WHERE data_particao IN {{ days }}
    )
  ) {% if expected %}= {{ expected }}{% endif %} AS position
