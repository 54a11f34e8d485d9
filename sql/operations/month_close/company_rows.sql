SELECT {{ columns | names }}
FROM ({{ query }}) AS returned
WHERE empresa IN {{ companies | map('upper') | list }}
