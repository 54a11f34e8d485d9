-- The length of the log or, as a guard, whether nobody has added to it since it was read.
SELECT COUNT(*){% if expected is defined %} = {{ expected }}{% endif %} AS records
FROM {{ ctl('alertas') }}
