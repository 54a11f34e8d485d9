SELECT DISTINCT resumo FROM {{ ctl('linhagem') }}
