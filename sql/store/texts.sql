-- The values of some attributes, where they have a text of their own, for the examples in `wanted`.
SELECT attribute, example, value
FROM _knndb.example_values
WHERE attribute IN ({{ attributes | join(", ") }})
    AND attribute BETWEEN {{ attributes | min }} AND {{ attributes | max }}
    AND value IS NOT NULL
    AND example BETWEEN {{ first }} AND {{ last }}
    AND example IN (SELECT example FROM wanted)
