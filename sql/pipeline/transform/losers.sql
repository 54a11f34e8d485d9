SELECT {{ columns | names }}
FROM {{ judged }}
WHERE {{ among('_day', days) }} AND _across_days
