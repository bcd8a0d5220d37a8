"""Random tables in which one late cell changes what a whole column means."""

# A column's usual values, and the odd ones that may come late in it.
KINDS = {
    "whole": (lambda rng, row: str(rng.randint(0, 9)), ["2.5", "007", "NA", "oops", "1e200", "1.0", "-999", "1,234"]),
    "decimal": (lambda rng, row: f"{rng.uniform(-9, 9):.2f}", ["NA", "?", "inf", "3,5", "4 kg", "$4", "1E-7", "(2.5)"]),
    "thousands": (lambda rng, row: f"{rng.randint(1, 9)}.{rng.randint(100, 999)}", ["1,5", "1.5", "1.234,5", "NA"]),
    "commas": (lambda rng, row: f"{rng.randint(1, 9)},{rng.randint(100, 999)}", ["1,5", "1.5", "1,234.5", "n/a"]),
    "measure": (lambda rng, row: f"{rng.randint(1, 90)} cm", ["4 kg", "4", "0", "NA", "5 CM"]),
    "percent": (lambda rng, row: f"{rng.randint(1, 90)}%", ["4", "0", "null", "true"]),
    "serial": (lambda rng, row: str(1000 + 2 * row), ["1000", "1001", "NA", "2.5", "-4", "99999999999999999999"]),
    "date": (lambda rng, row: f"{rng.randint(1, 12)}/{rng.randint(1, 12)}/2024", ["13/1/2024", "1/13/2024", "31/2/24"]),
    "iso": (lambda rng, row: f"2024-01-{rng.randint(10, 28)}", ["2024-01-05 09:30:01.123", "5 Jan 2024", "soon", "NA"]),
    "compact": (lambda rng, row: f"202401{rng.randint(10, 28)}", ["20241399", "NA", "7"]),
    "time": (lambda rng, row: f"{rng.randint(10, 23)}:{rng.randint(10, 59)}", ["1:00:05", "09:30:15", "59:30", "x"]),
    "word": (lambda rng, row: rng.choice(["red", "Red", "RED", "Aa", "blue"]), ["AA", "NA", "?", "grün", "BLUE"]),
    "truth": (lambda rng, row: rng.choice(["TRUE", "FALSE"]), ["1", "yes", "maybe", "NA"]),
    "flag": (lambda rng, row: rng.choice("01"), ["true", "no", "1.0", "01"]),
    "remark": (lambda rng, row: f"remark {row}", ["remark 0", "REMARK 1", "NA"]),
    "empty": (lambda rng, row: None, ["3", "word", "2024-01-05", "?"]),
}
_IDS = ["serial", "remark"]


def layout(rng):
    """Each column's kind, by name."""
    kinds = {f"c{position}": rng.choice(list(KINDS)) for position in range(rng.randint(1, 3))}
    kinds["label"] = rng.choice(list(KINDS))
    if rng.random() < 0.4:
        kinds["id"] = rng.choice(_IDS)
    return kinds


def table(rng, kinds, rows, oddness):
    """Columns of text by name. `oddness` is the chance that a column has odd values."""
    columns = {}
    for name, kind in kinds.items():
        usual, odd = KINDS[kind]
        cells = [usual(rng, row) for row in range(rows)]
        if name != "id":
            cells[rng.randrange(rows)] = None
        while rng.random() < oddness:
            cells[rng.randrange(rows // 2, rows)] = rng.choice([*odd, None])
        columns[name] = cells
    if rng.random() < oddness / 4:
        empty_row = rng.randrange(rows)
        for cells in columns.values():
            cells[empty_row] = None
    return columns
