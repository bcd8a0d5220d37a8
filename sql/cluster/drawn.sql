-- The new examples with their draws. In: `converted`, each with the draw of a first copy; `later_draws` (example, later_draw).
SELECT converted.* EXCEPT (draw), coalesce(later_draw, draw) AS draw
FROM converted LEFT JOIN later_draws ON later_draws.example = converted.example
