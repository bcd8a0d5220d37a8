-- How the labels of one query's neighbours were adjusted.
SELECT example, attribute, amount FROM main.adjustments WHERE run = $run AND query = $query
