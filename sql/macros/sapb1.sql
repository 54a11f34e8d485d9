{# SAP Business One. #}

{# A company without branches leaves BPLId empty. #}
{% macro b1_branch(code) %}
COALESCE(CAST({{ code | sql }} AS STRING), 'SEM FILIAL')
{% endmacro %}

{#
  A line's share of its header's discount, which LineTotal ignores. Rounding each share would miss
  the document's total by centavos, so each is the step between two rounded running totals.
  A document whose date was changed is in two days until the old one is loaded again.
#}
{% macro b1_discount_share(amount, document) %}
{% set whole %}SUM({{ amount | sql }}) OVER (PARTITION BY brz_day, {{ document | sql }}){% endset %}
{% set so_far %}
SUM({{ amount | sql }}) OVER (
  PARTITION BY brz_day, {{ document | sql }} ORDER BY LineNum ROWS UNBOUNDED PRECEDING
)
{% endset %}
{% set discount %}
COALESCE(NULLIF(Header_DiscSum, 0), ROUND({{ whole | sql }} * Header_DiscPrcnt / 100, 2))
{% endset %}
COALESCE(
  ROUND(SAFE_DIVIDE({{ discount | sql }} * {{ so_far | sql }}, {{ whole | sql }}), 2)
  - ROUND(
    SAFE_DIVIDE({{ discount | sql }} * ({{ so_far | sql }} - {{ amount | sql }}), {{ whole | sql }}), 2
  ),
  0
)
{% endmacro %}

{# Quantities are in the line's own unit, such as a box of twelve. Services have none. #}
{% macro b1_stock_units(quantity) %}
COALESCE({{ quantity | sql }}, 0) * COALESCE(NULLIF(NumPerMsr, 0), 1)
{% endmacro %}

{# validFor and frozenFor may each be limited to a period. With both N, the record is active. #}
{% macro b1_is_active(day) %}
(
  NOT (COALESCE(frozenFor, 'N') = 'Y' AND {{ b1_within(day, 'frozenFrom', 'frozenTo') }})
  AND (COALESCE(validFor, 'N') != 'Y' OR {{ b1_within(day, 'validFrom', 'validTo') }})
)
{% endmacro %}

{% macro b1_within(day, first, last) %}
COALESCE({{ day | sql }} >= {{ first | sql }}, TRUE) AND COALESCE({{ day | sql }} <= {{ last | sql }}, TRUE)
{% endmacro %}

{# The query of customers or of suppliers, from their OCRD and CRD7. #}
{% macro b1_partners(key, cards, tax_ids) %}
-- CRD7 has a row for each address. The one without an address is the partner's own.
WITH documentos AS (
  SELECT brz_day, codigo, cpf_cnpj
  FROM (
    SELECT
      brz_day,
      {{ text('CardCode') }} AS codigo,
      {{ text('Address') }} AS endereco,
      COALESCE({{ document('TaxId0') }}, {{ document('TaxId4') }}) AS cpf_cnpj
    FROM {{ tax_ids }}
  ) AS por_endereco
  WHERE cpf_cnpj IS NOT NULL
  QUALIFY ROW_NUMBER() OVER (
    PARTITION BY brz_day, codigo ORDER BY endereco IS NOT NULL, endereco, cpf_cnpj
  ) = 1
)

SELECT
  {{ id(text('CardCode')) }} AS {{ key | name }},
  {{ company.name | upper }} AS empresa,
  ocrd.brz_day AS data_referencia,
  {{ text('CardCode') }} AS codigo,
  {{ text('CardName') }} AS nome,
  documentos.cpf_cnpj,
  IF({{ text('Country') }} != 'BR', 'EX', {{ text('State1') }}) AS uf,
  {{ text('City') }} AS municipio,
  {{ email('E_Mail') }} AS email,
  {{ b1_is_active('ocrd.brz_day') }} AS ativo_flag,
  IF(CardType = 'L', 'LEAD', NULL) AS motivo_filtro,
  {{ origin('ocrd') }}
FROM {{ cards }} AS ocrd
LEFT JOIN documentos
  ON documentos.brz_day = ocrd.brz_day AND documentos.codigo = {{ text('ocrd.CardCode') }}
{% endmacro %}
