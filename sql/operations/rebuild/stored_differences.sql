SELECT DISTINCT comparacao_id FROM {{ ctl('diferencas') }} WHERE {{ is_one_of([table]) }}
