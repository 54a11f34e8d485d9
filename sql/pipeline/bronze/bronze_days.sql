SELECT {{ columns | names }}
FROM ({{ rows }}) AS staged
WHERE {{ among('brz_day', days) }}
