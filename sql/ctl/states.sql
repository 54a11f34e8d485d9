-- Each day's last attempt, and the last one that published rows.
SELECT
  * EXCEPT (run_id, empresa, duracao_segundos, bytes_processados, verificacoes),
  {# Checks are bulky, and most readers want them only where one did not pass. #}
  IF(alertas > 0 OR {{ checks }}, verificacoes, NULL) AS verificacoes
FROM {{ ctl('execucao') }}
WHERE TRUE
  {% if tables is not none %}
  AND {{ is_one_of(tables) }}
  {% endif %}
  {% if days is not none %}
  AND data_particao IN {{ days }}
  {% endif %}
QUALIFY ROW_NUMBER() OVER (
  PARTITION BY camada, projeto, tabela, data_particao, versao IS NULL
  ORDER BY sequencia DESC
) = 1
ORDER BY camada, projeto, tabela, data_particao, sequencia
