-- A stretch of `copies`. Out: example, copy.
SELECT example, copy FROM copies WHERE example BETWEEN {{ first }} AND {{ last }}
