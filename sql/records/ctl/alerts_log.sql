-- The whole story of each alert that is open, or that was still changing of late.
WITH live AS (
  SELECT alerta_id
  FROM {{ ctl('alertas') }}
  GROUP BY alerta_id
  HAVING COUNTIF(evento IN ('RESOLVIDO', 'EXPIRADO')) = 0 OR MAX(registrado_em) >= {{ since }}
)

SELECT
  alerta_id, sequencia, registrado_em, evento, destinatarios, sequencia_mensagem, detalhe, incidente
FROM {{ ctl('alertas') }}
WHERE alerta_id IN (SELECT alerta_id FROM live)
ORDER BY sequencia
