SELECT *
FROM {{ ctl('comparacoes') }}
WHERE verificada_em >= {{ since }}
ORDER BY verificada_em, comparacao_id
