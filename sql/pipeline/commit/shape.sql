SELECT *
FROM {{ ctl('estruturas') }}
WHERE {{ is_one_of([table]) }}
ORDER BY revisao DESC
LIMIT 1
