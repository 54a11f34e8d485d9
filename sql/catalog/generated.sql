SELECT *, {{ day }} AS {{ column | name }}
FROM ({{ query }}) AS returned
