WITH unreadable AS (
  SELECT DISTINCT brz_day, brz_anomaly, brz_anomaly_value
  FROM {{ bronze }}
  WHERE {{ among('brz_day', days) }} AND brz_anomaly IN {{ reasons }}
)

SELECT *
FROM unreadable
WHERE brz_anomaly_value IS NOT NULL
QUALIFY ROW_NUMBER() OVER (
  PARTITION BY brz_day, brz_anomaly ORDER BY brz_anomaly_value
) <= {{ limit }}
ORDER BY brz_anomaly_value
