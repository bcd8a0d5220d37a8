-- The values of some attributes, as written, for the examples in `wanted`.
SELECT attribute, example, value
FROM _knndb.example_values
WHERE attribute IN ({{ attributes | join(", ") }})
    AND attribute BETWEEN {{ attributes | min }} AND {{ attributes | max }}
    AND example BETWEEN {{ first }} AND {{ last }}
    AND example IN (SELECT example FROM wanted)
