SELECT
  camada,
  projeto,
  tabela,
  data_particao,
  situacao,
  valor_ausente,
  empresas_ausentes,
  linhas,
  valor,
  publicada_em,
  execucao_id
FROM (
{% include 'status/days.sql' %}

) AS days
