-- The loads that some versions of a bronze table's days showed.
SELECT *
FROM {{ ctl('execucao') }}
WHERE {{ is_one_of([table]) }} AND {{ among('data_particao', days) }} AND versao IN {{ versions }}
