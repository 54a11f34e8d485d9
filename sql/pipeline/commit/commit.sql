-- What one commit of a table recorded.
SELECT *
FROM {{ ctl(name) }}
WHERE {{ is_one_of([table]) }} AND sequencia = {{ place }}
