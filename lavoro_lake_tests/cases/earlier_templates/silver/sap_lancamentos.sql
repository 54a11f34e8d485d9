{% set first_day = [settings.start_date, company.first_day] | max %}
WITH linhas AS (
  SELECT
    *,
    {{ text('RBUKRS') }} AS filial,
    {{ text('RLDNR') }} = {{ options.ledger }} AS do_razao,
    SAFE_CAST(TRIM(GJAHR) AS INT64) AS exercicio,
    SAFE_CAST(TRIM(POPER) AS INT64) AS periodo,
    {{ sap_code('RACCT') }} AS conta,
    -- DRCRK names the side, so that a negative posting reduces its own side.
    COALESCE({{ text('DRCRK') }} = 'H', HSL < 0, FALSE) AS credito
  FROM {{ bronze('acdoca') }}
),

exercicios AS (
  SELECT
    *,
    COALESCE(periodo = 0, FALSE) OR COALESCE(TRIM(BSTAT) = 'C', FALSE) AS transporte,
    MIN(exercicio) OVER (PARTITION BY brz_day, filial, do_razao) AS primeiro_exercicio
  FROM linhas
)

SELECT
  {{ id('filial', 'CAST(exercicio AS STRING)', sap_code('BELNR'), sap_code('DOCLN')) }} AS lancamento_id,
  {{ company.name | upper }} AS empresa,
  filial,
  brz_day AS data_referencia,
  {{ sap_date('BUDAT') }} AS data_lancamento,
  {{ sap_code('BELNR') }} AS numero_documento,
  IF(credito, NULL, {{ id('conta') }}) AS conta_debito_id,
  IF(credito, {{ id('conta') }}, NULL) AS conta_credito_id,
  IF(credito, 0, HSL) AS valor_debito,
  IF(credito, {% if options.credits_are_negative %}-{% endif %}HSL, 0) AS valor_credito,
  COALESCE(periodo IN {{ options.closing_periods or [-1] }}, FALSE) AS encerramento_flag,
  CASE
    WHEN NOT do_razao THEN 'RAZAO_PARALELO'
    -- Noted items, parked documents, templates and predictions.
    WHEN TRIM(BSTAT) IN ('S', 'V', 'W', 'Z', 'D', 'M', 'P') THEN 'NAO_CONTABILIZADO'
    -- A carry-forward repeats the years before it. That of the oldest year has none before it,
    -- and is the opening balance.
    WHEN transporte AND NOT (brz_day = {{ first_day }} AND exercicio = primeiro_exercicio)
      THEN 'TRANSPORTE_DE_SALDO'
  END AS motivo_filtro,
  do_razao,
  conta,
  {{ text('RHCUR') }} AS moeda,
  {{ origin() }}
FROM exercicios
