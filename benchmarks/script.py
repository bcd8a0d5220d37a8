"""What a scikit-learn user would write: script.py TRAIN.csv QUERIES.csv PREDICTIONS.csv"""

import sys

import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder


def fitted_pipeline(train):
    encode = make_column_transformer(
        (MinMaxScaler(), make_column_selector(dtype_include="number")),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), make_column_selector(dtype_exclude="number")),
    )
    return make_pipeline(encode, KNeighborsClassifier(n_jobs=-1)).fit(train.drop(columns="label"), train.label)


if __name__ == "__main__":
    model, queries = fitted_pipeline(pd.read_csv(sys.argv[1])), pd.read_csv(sys.argv[2])
    pd.Series(model.predict(queries.drop(columns="label")), name="prediction").to_csv(sys.argv[3])
