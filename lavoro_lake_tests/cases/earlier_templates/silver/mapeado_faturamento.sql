{# A company that does not map this table has none, but its template is still read. #}
{% set mapped = options.billing %}
{% macro any_is_cancelled(rows, key) %}
linha IS NOT NULL
AND LOGICAL_OR({{ rows | sql }} AND situacao IN {{ mapped.cancelled }}) OVER (PARTITION BY {{ key | sql }})
{% endmacro %}
WITH lidas AS (
  SELECT
    COALESCE({{ text('filial') }}, 'SEM FILIAL') AS filial,
    COALESCE({{ text('serie') }}, '') AS serie,
    {{ text('numero_documento') }} AS numero_documento,
    {{ text('item') }} AS item,
    {{ text('cliente_id') }} AS cliente,
    {{ text('produto_id') }} AS produto,
    {{ text('vendedor_id') }} AS vendedor,
    {{ document('cpf_cnpj') }} AS documento_do_cliente,
    {{ text('tipo_operacao') }} AS operacao,
    {{ text('situacao') }} AS situacao,
    {{ digits('cfop') }} AS cfop,
    {% set direction = -1 if mapped.signs == 'inverted' else 1 %}
    {{ direction }} * quantidade AS quantidade,
    {{ direction }} * valor_total AS valor,
    -- Exports disagree on whether these carry the row's sign, so only their size is read.
    {{ 'COALESCE(ABS(valor_desconto), 0)' | sql if mapped.subtract_discount else 0 }} AS desconto,
    ABS(COALESCE(valor_icms, 0) + COALESCE(valor_pis, 0) + COALESCE(valor_cofins, 0)) AS impostos,
    ABS(valor_liquido) AS liquido,
    {{ origin() }}
  FROM {{ bronze('faturamento') }}
),

classificadas AS (
  SELECT
    *,
    CASE
      WHEN operacao IN {{ mapped.returns }} THEN 'DEVOLUCAO'
      WHEN operacao IN {{ mapped.reversals }} THEN 'ESTORNO'
      WHEN operacao IN {{ mapped.complements }} THEN 'COMPLEMENTO'
      WHEN operacao IN {{ mapped.sales }} THEN 'VENDA'
      WHEN cfop < '4' OR valor < 0 THEN 'DEVOLUCAO'
      ELSE 'VENDA'
    END AS tipo_operacao
  FROM lidas
),

com_sinal AS (
  SELECT
    *,
    CASE
      WHEN tipo_operacao IN ('VENDA', 'COMPLEMENTO') THEN 1
      {% if mapped.signs == 'auto' %}
      ELSE IF(valor < 0, 1, -1)
      {% else %}
      ELSE {{ -1 if mapped.signs == 'unsigned' else 1 }}
      {% endif %}
    END AS fator,
    IF(tipo_operacao IN ('VENDA', 'COMPLEMENTO'), 1, -1) AS sentido,
    -- A document's date never changes, but its number comes again: two returns may bear one
    -- sale's, and an export may lack the series.
    CONCAT(
      CAST(brz_day AS STRING), '/', filial, '/', serie, '/', numero_documento, '/', COALESCE(cliente, '')
    ) AS nota
  FROM classificadas
),

identificadas AS (
  SELECT
    *,
    -- Without item numbers, a product's rows in one delivery of a document are numbered.
    CONCAT(nota, '/', COALESCE(item, CONCAT(COALESCE(produto, ''), '/', CAST(
      ROW_NUMBER() OVER (
        PARTITION BY brz_load_id, tipo_operacao, nota, produto ORDER BY quantidade, valor, brz_row
      ) AS STRING
    )))) AS linha,
    -- A quantity is signed as its amount is, since some exports sign only one of the two.
    IF(fator * valor < 0 OR (valor = 0 AND sentido < 0), -1, 1) AS sinal
  FROM com_sinal
){% if options.clientes %},

-- A customer newer than the day's snapshot is taken from the newest one.
clientes AS (
  SELECT brz_day AS dia, codigo, cpf_cnpj
  FROM {{ silver('clientes', lookup=true, or_newer=true) }}
  WHERE cpf_cnpj IS NOT NULL
  QUALIFY ROW_NUMBER() OVER (PARTITION BY brz_day, codigo ORDER BY brz_snapshot_day) = 1
)
{% endif +%}

SELECT
  {{ id('SUBSTR(tipo_operacao, 1, 1)', 'linha') }} AS faturamento_id,
  {{ company.name | upper }} AS empresa,
  filial,
  brz_day AS data_emissao,
  tipo_operacao,
  numero_documento,
  cfop,
  {{ id('cliente') }} AS cliente_id,
  {{ id('produto') }} AS produto_id,
  {{ id('vendedor') }} AS vendedor_id,
  sinal * ABS(COALESCE(quantidade, IF(produto IS NULL OR tipo_operacao = 'COMPLEMENTO', 0, NULL)))
    AS quantidade,
  sinal * (ABS(valor) - desconto) AS valor_total,
  sinal * COALESCE(liquido, ABS(valor) - desconto - impostos) AS valor_liquido,
  {{ in_group('COALESCE(documento_do_cliente, cpf_cnpj)' if options.clientes else 'documento_do_cliente') }}
    AS intragrupo_flag,
  CASE
    -- An earlier file may still hold the item as live.
    WHEN situacao IN {{ mapped.cancelled }} OR {{ any_is_cancelled('TRUE', 'tipo_operacao, linha') }}
      THEN 'CANCELADO'
    -- A cancelled sale was never added, so its reversal has nothing to subtract.
    WHEN tipo_operacao = 'ESTORNO' AND {{ any_is_cancelled("tipo_operacao = 'VENDA'", 'linha') }}
      THEN 'CANCELADO'
    WHEN brz_anomaly IN ('LINHA_DE_TOTAL', 'CABECALHO_REPETIDO') THEN brz_anomaly
    -- Its cells may be in the wrong columns, so it is rejected whatever they say.
    WHEN brz_anomaly IS NOT NULL THEN NULL
    WHEN operacao IN {{ mapped.ignored }} THEN 'TIPO_SEM_RECEITA'
    WHEN {{ cfop_is_no_revenue('cfop') }} THEN 'CFOP_SEM_RECEITA'
  END AS motivo_filtro,
  situacao,
  situacao IN {{ mapped.live }} OR situacao IS NULL AS situacao_conhecida,
  operacao,
  operacao IN {{ mapped.sales + mapped.complements + mapped.returns + mapped.reversals }}
    OR operacao IS NULL AS operacao_conhecida,
  {{ cfop_is_classified('cfop') }} AS cfop_classificado,
  (sinal = sentido OR ({{ mapped.signs in ('signed', 'inverted') }} AND sentido > 0))
    AND NOT COALESCE(sinal > 0 AND cfop < '4', FALSE) AS sinal_esperado,
  -- An exact copy is a duplicate. Anything else under the same key is a sale that would be lost.
  CONCAT(COALESCE(produto, ''), '/', CAST(valor AS STRING)) != FIRST_VALUE(
    CONCAT(COALESCE(produto, ''), '/', CAST(valor AS STRING))
  ) OVER (PARTITION BY brz_load_id, tipo_operacao, linha ORDER BY brz_row) AS item_repetido,
  {{ origin() }}
FROM identificadas
{% if options.clientes %}
LEFT JOIN clientes ON clientes.dia = brz_day AND clientes.codigo = cliente
{% endif %}
