-- What each release of a table accepts, as `Release.scope` gives it.
SELECT data_particao, cargas, verificacoes, novo_normal_flag
FROM {{ ctl('liberacoes') }}
WHERE {{ is_one_of([table]) }}
