WITH linhas AS (
  SELECT
    *,
    conta_credito_id IS NOT NULL OR valor_credito != 0 AS tem_credito,
    conta_debito_id IS NOT NULL OR valor_debito != 0 AS tem_debito,
    data_lancamento < data_referencia AS saldo_inicial_flag
  FROM {{ silver('lancamentos') }}
),

-- A Protheus line may hold both sides. It is counted once, on its debit.
lados AS (
  SELECT
    empresa, filial, data_referencia, saldo_inicial_flag, encerramento_flag,
    conta_debito_id AS conta_id, valor_debito, NUMERIC '0' AS valor_credito, 1 AS contada
  FROM linhas
  WHERE tem_debito OR NOT tem_credito
  UNION ALL
  SELECT
    empresa, filial, data_referencia, saldo_inicial_flag, encerramento_flag,
    conta_credito_id, NUMERIC '0', valor_credito, IF(tem_debito, 0, 1)
  FROM linhas
  WHERE tem_credito
)

SELECT
  empresa,
  filial,
  -- An amount without an account is kept, and counted as unknown.
  COALESCE(conta_id, CONCAT('#########SEM CONTA-', empresa)) AS conta_id,
  data_referencia,
  saldo_inicial_flag,
  encerramento_flag,
  SUM(valor_debito) AS valor_debito,
  SUM(valor_credito) AS valor_credito,
  SUM(contada) AS quantidade_lancamentos
FROM lados
GROUP BY 1, 2, 3, 4, 5, 6
