SELECT {{ columns | names }}
FROM {{ judged }}
WHERE {{ among('_day', days) }} AND _filter IS NULL AND _reason IS NULL
