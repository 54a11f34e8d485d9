SELECT
  dias.*,
  dias.situacao = 'PUBLICADA' AND codes.ressalvas IS NULL AS confiavel_flag,
  codes.ressalvas
FROM {{ ctl('dias') }} AS dias
LEFT JOIN (
{% include 'status/codes.sql' %}

) AS codes ON {{ same(['camada', 'projeto', 'tabela', 'data_particao'], 'dias', 'codes') }}
