-- Rule failures found again, under the commit that first published their day. An interrupted rebuild
-- has left some, and a row that loses its key to a later day adds one to an earlier day's.
{% set identity %}
CONCAT(
  execucao_id, ' ', CAST(data_particao AS STRING), ' ', COALESCE(motivo, ''), ' ',
  COALESCE(brz_load_id, ''), ' ', COALESCE(CAST(brz_row AS STRING), '')
)
{% endset %}
WITH restored AS (
  SELECT * REPLACE (
    CASE data_particao
      {% for day, id in commits.items() %}
      WHEN {{ day }} THEN {{ id }}
      {% endfor %}
    END AS execucao_id
  )
  FROM ({{ offences }}) AS found_again
)

SELECT {{ columns | names }}
FROM restored
WHERE {{ identity | sql }} NOT IN (
  SELECT {{ identity | sql }}
  FROM {{ ctl('ocorrencias') }}
  WHERE {{ is_one_of([table]) }} AND data_particao IN {{ commits | list }}
)
