-- Each day's last attempt, beside the attempt whose rows readers see. BigQuery expands a query
-- again at each place that names it, so this one reads the records only once.
SELECT
  CONCAT(camada, '_', projeto, '.', tabela) AS id,
  camada,
  projeto,
  tabela,
  data_particao,
  MAX(latest) AS sequencia,
  {% for column in ['situacao', 'valor_ausente', 'empresas_ausentes', 'entradas', 'iniciada_em'] %}
  ANY_VALUE({{ [column] | names('attempt') }} HAVING MAX latest) AS {{ column | name }},
  {% endfor %}
  {% for alias, column in {
    'versao': 'versao',
    'linhas': 'linhas_validas',
    'valor': 'valor_valido',
    'extraction_timestamp': 'extraction_timestamp',
    'lida_em': 'iniciada_em',
    'publicada_em': 'concluida_em',
    'execucao_id': 'execucao_id',
    'achados': 'achados',
  }.items() %}
  ANY_VALUE(IF(visible = 0, NULL, {{ [column] | names('attempt') }}) HAVING MAX visible)
    AS {{ alias | name }},
  {% endfor %}
FROM (
  SELECT
    *,
    {% if before_findings is defined %}CAST(NULL AS STRING) AS achados,{% endif +%}
    sequencia AS latest,
    IF(versao IS NULL, 0, sequencia) AS visible
  FROM {{ ctl('execucao') }}
) AS attempt
GROUP BY camada, projeto, tabela, data_particao
