-- What names each dataset as it is now.
SELECT name, token FROM _knndb.datasets JOIN _knndb.versions USING (dataset, version)
