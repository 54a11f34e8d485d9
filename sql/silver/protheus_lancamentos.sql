{% set key = ['FILIAL', 'DATA', 'LOTE', 'SBLOTE', 'DOC', 'LINHA', 'EMPORI', 'FILORI', 'MOEDLC', 'SEQIDX'] %}
WITH linhas AS (
  SELECT
    *,
    CONCAT(
      {% for part in key %}
      {{ protheus_part('CT2_' ~ part) }}{% if not loop.last %}, '/',{% endif +%}
      {% endfor %}
    ) AS chave_da_linha,
    -- A shared ledger names the branch only as the entry's origin.
    COALESCE({{ text('CT2_FILIAL') }}, {{ protheus_part('CT2_FILORI') }}) AS filial,
    {{ protheus_part('CT2_DC') }} AS tipo,
    {{ protheus_part('CT2_MOEDLC') }} AS moeda,
    {{ protheus_part('CT2_TPSALD') }} AS tipo_de_saldo,
    -- Type 3 is a debit and a credit on one row. The unused side of 1 and 2 may hold leftovers.
    IF(TRIM(CT2_DC) IN ('1', '3'), {{ text('CT2_DEBITO') }}, NULL) AS conta_debito,
    IF(TRIM(CT2_DC) IN ('2', '3'), {{ text('CT2_CREDIT') }}, NULL) AS conta_credito
  FROM {{ bronze('ct2') }}
)

SELECT
  {{ id('chave_da_linha') }} AS lancamento_id,
  {{ company.name | upper }} AS empresa,
  filial,
  brz_day AS data_referencia,
  {{ protheus_date('CT2_DATA') }} AS data_lancamento,
  CONCAT(
    {{ protheus_part('CT2_LOTE') }}, '/', {{ protheus_part('CT2_SBLOTE') }}, '/', {{ protheus_part('CT2_DOC') }}
  ) AS numero_documento,
  {{ id('debitadas.chave') }} AS conta_debito_id,
  {{ id('creditadas.chave') }} AS conta_credito_id,
  IF(tipo IN ('1', '3'), CT2_VALOR, 0) AS valor_debito,
  IF(tipo IN ('2', '3'), CT2_VALOR, 0) AS valor_credito,
  {{ text('CT2_DTLP') }} IS NOT NULL AS encerramento_flag,
  CASE
    WHEN {{ protheus_deleted() }} THEN 'EXCLUIDO_NO_ERP'
    WHEN tipo = '4' THEN 'CONTINUACAO_DE_HISTORICO'
    -- An entry is repeated in each currency that the books are kept in.
    WHEN moeda != '01' AND REGEXP_CONTAINS(moeda, r'^[0-9A-Z]{2}$') THEN 'OUTRA_MOEDA'
    WHEN tipo_de_saldo = '9' THEN 'PRE_LANCAMENTO'
    WHEN tipo_de_saldo NOT IN ('1', '') THEN 'OUTRO_TIPO_DE_SALDO'
  END AS motivo_filtro,
  tipo,
  moeda,
  tipo_de_saldo,
  {{ origin() }}
FROM linhas
{{ protheus_lookup('debitadas', 'linhas', 'conta_debito', 'ct1') }}
{{ protheus_lookup('creditadas', 'linhas', 'conta_credito', 'ct1') }}
