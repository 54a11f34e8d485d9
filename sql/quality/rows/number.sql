SELECT *, ROW_NUMBER() OVER () AS _position
FROM ({{ rows }}) AS conformed
