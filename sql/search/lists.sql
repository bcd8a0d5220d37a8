-- One local distance between values that are lists, which would be dear to carry through a join.
-- In: `lists`, a row for each pair with both values' lists. Out: pair, distance.
SELECT pair, {{ formula }} AS distance FROM lists
