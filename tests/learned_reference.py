"""A stored learned distance and its adjustments, worked out again in plain Python from the stored rows."""

import numpy as np
import reference


class Stored:
    """What was learned for a saved model of the dataset `d`, whose examples are `data`."""

    def __init__(self, db, model, data):
        owned = "JOIN _knndb.measures USING (measure) JOIN _knndb.attributes USING (attribute) WHERE model = ?"
        latest = f"{owned} AND version = (SELECT version FROM datasets WHERE dataset = 'd')"
        self.locals = list(db.sql(f"SELECT name, kind, weight FROM _knndb.measure_attributes {latest}", [model]))
        pieces = f"SELECT name, role, c.low, c.high, levels, slopes FROM _knndb.curves c {latest} ORDER BY ALL"
        self.pieces = list(db.sql(pieces, [model]))
        words = db.sql(
            "SELECT DISTINCT name, spelling, code FROM _knndb.words JOIN _knndb.attributes USING (attribute)"
        )
        self.codes = {(row["name"], row["spelling"]): row["code"] for row in words}
        (self.measure,) = db.sql("FROM _knndb.measures WHERE model = ?", [model])
        self.data = data
        self._of_examples = {}

    def outputs(self, role, name, value):
        if reference.is_gap(value):
            number = -1e300
        else:
            number = self.codes.get((name, value), -1) if isinstance(value, str) else value
        for piece in self.pieces:
            if (piece["role"], piece["name"]) == (role, name) and piece["low"] <= number < piece["high"]:
                return np.array(piece["levels"]) + np.array(piece["slopes"]) * (number - piece["low"])
        return np.zeros(1)

    def differences(self, role, name, query):
        """The query's outputs less each example's."""
        if (role, name) not in self._of_examples:
            column = self.data.columns[name]
            known = {value: self.outputs(role, name, value) for value in set(column) if not reference.is_gap(value)}
            missing = self.outputs(role, name, None)
            self._of_examples[role, name] = np.array([known.get(value, missing) for value in column])
        return self.outputs(role, name, query[name]) - self._of_examples[role, name]

    def distances(self, query):
        total = 0
        for local in self.locals:
            name = local["name"]
            if local["kind"] == "curve":
                total += local["weight"] * np.abs(self.differences("distance", name, query)).sum(axis=1)
            elif local["weight"]:
                assert local["kind"] == "overlap"
                total += local["weight"] * (reference.is_gap(query[name]) | (self.data.columns[name] != query[name]))
        scores_apart = sum(self.differences("score", name, query) for name in self.data.columns)
        return total + self.measure["score_weight"] * np.abs(scores_apart).sum(axis=1)

    def adjusted(self, query, labels):
        steps = sum(self.differences("adjustment", name, query) for name in self.data.columns)[:, 0]
        if self.measure["in_percent"]:
            return labels * np.exp(steps)
        return np.maximum(labels + steps, 0 if self.measure["stops_at_0"] else -np.inf)
