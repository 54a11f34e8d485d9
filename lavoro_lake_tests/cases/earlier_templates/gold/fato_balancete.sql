{% set eve %}DATE_SUB({{ days | min }}, INTERVAL 1 DAY){% endset %}
-- All that precedes the days being built is one row per account.
WITH movimentos AS (
  SELECT
    empresa,
    conta_id,
    GREATEST(data_referencia, {{ eve | sql }}) AS data_movimento,
    saldo_inicial_flag,
    SUM(valor_debito) AS debito,
    SUM(valor_credito) AS credito
  FROM {{ gold('fato_movimentos_contabeis', history=true) }}
  GROUP BY 1, 2, 3, 4
),

dias AS (
  {% for day in days %}
  SELECT {{ day }} AS data_referencia {% if not loop.last %}UNION ALL{% endif +%}
  {% endfor %}
),

acumulados AS (
  SELECT *, data_movimento = data_referencia AND NOT saldo_inicial_flag AS do_dia
  FROM movimentos
  CROSS JOIN dias
  -- After a company's last day, its balances are the opening ones of its next ERP.
  WHERE data_movimento <= data_referencia AND {{ is_active('empresa', 'data_referencia') }}
)

SELECT
  empresa,
  conta_id,
  data_referencia,
  SUM(IF(do_dia, 0, debito - credito)) AS saldo_inicial,
  SUM(IF(do_dia, debito, 0)) AS valor_debito,
  SUM(IF(do_dia, credito, 0)) AS valor_credito,
  SUM(debito - credito) AS saldo_final
FROM acumulados
GROUP BY empresa, conta_id, data_referencia
