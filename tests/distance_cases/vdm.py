from distance_cases import Case, words

CASE = Case(words, search={"vdm": True})
