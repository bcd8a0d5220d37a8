from distance_cases import Case, numbers

CASE = Case(numbers, search={"scale": "rank"})
