-- What each day loses to others and takes from them, and in how many keys whose amounts disagree it has a part.
SELECT
  day,
  COUNTIF(day = _day AND _wins != _won) AS flipped,
  SUM(IF(day = _day AND _wins != _won, IF(_wins, -1, 1), 0)) AS total,
  SUM(IF(day = _day AND _wins != _won, IF(_wins, -_amount, _amount), 0)) AS amount,
  COUNTIF(day != _day) AS taken,
  COUNTIF(_disagrees) AS disagreeing
FROM {{ flips }}
CROSS JOIN UNNEST(IF(_wins, [_day], [_day, _winning_day])) AS day
GROUP BY day
