-- The number of comparisons or, as a commit's guard, whether this one is yet to be recorded.
{% if new is defined %}
SELECT COUNT(*) = 0 FROM {{ ctl('comparacoes') }} WHERE comparacao_id = {{ new }}
{% else %}
SELECT COUNT(*) AS records FROM {{ ctl('comparacoes') }}
{% endif %}
