SELECT {{ columns | names }}
FROM ({{ rows }}) AS frozen
WHERE {{ table.day_column | name }} IN {{ days }}
