-- The state and the doubts of each day, in one statement, so that both are of the same instant.
{% set asked %}
  {% if tables is not none %} AND {{ is_one_of(tables) }}{% endif %}
  {% if days is not none %} AND {{ among('data_particao', days) }}{% endif %}
{% endset %}
SELECT
  camada,
  projeto,
  tabela,
  data_particao,
  situacao,
  valor_ausente,
  empresas_ausentes,
  publicada_em,
  codigo,
  origem,
  data_origem,
  entrada,
  empresa,
  doubts.valor,
  causa,
  proximo_passo,
  COALESCE(situacao = 'PUBLICADA' AND codigo IS NULL, FALSE) AS confiavel_flag
FROM (
  SELECT * FROM {% if lineage is defined %}(
{% include 'records/ctl/dias.sql' %}

  ){% else %}{{ ctl('dias') }}{% endif %} AS every_day
  WHERE TRUE {{ asked | sql }}
) AS days
FULL JOIN (
  SELECT * FROM {% if lineage is defined %}(
{% include 'records/ctl/ressalvas.sql' %}

  ){% else %}{{ ctl('ressalvas') }}{% endif %} AS every_doubt
  WHERE NOT repetida_flag {{ asked | sql }}
    {% if ignoring is defined and ignoring %} AND codigo NOT IN {{ ignoring }}{% endif +%}
) AS doubts USING (camada, projeto, tabela, data_particao)
{% if trusted_since is not none %}
WHERE data_particao >= {{ trusted_since }} OR situacao != 'PUBLICADA' OR codigo IS NOT NULL
{% endif %}
{% if limit is defined and limit %}
LIMIT {{ limit }}
{% endif %}
