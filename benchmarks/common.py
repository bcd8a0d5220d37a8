"""Data and timing that the benchmarks share."""

import argparse
import compileall
import gzip
import os
import platform
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import knndb

FASHION = Path("/usr/share/datasets/fashion-mnist")
KNNDB = str(Path(sys.executable).with_name("knndb"))
LABELS = {
    "adult": "income", "bank-marketing": "y", "connect-4": "class", "credit-a": "class", "diamonds": "price",
    "heart-cleveland": "num", "hepatitis": "Class", "horse-colic": "surgical_lesion", "house-votes": "Class",
    "iris": "class", "letter": "lettr", "mushroom": "class", "nursery": "class", "pendigits": "class",
    "penguins": "species", "promoters": "Class", "shuttle": "Class", "sonar": "Class", "splice": "Class",
    "tic-tac-toe": "Class", "wine": "class", "zoo": "type",
}  # fmt: skip


def arguments(description, **more):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, help="a folder of the public data sets, as NAME.csv or NAME.csv.gz")
    parser.add_argument("only", nargs="*", help="run just the rows whose name holds one of these words")
    for option, default in more.items():
        parser.add_argument(f"--{option}", type=type(default), default=default)
    given = parser.parse_args()
    given.wants = lambda name: not given.only or any(word in name for word in given.only)
    # pip compiles the peers, and a wheel of knndb, but not a checkout.
    compileall.compile_dir(Path(knndb.__file__).parent, quiet=1)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    return given


def public(folder, name):
    """A public data set with its label column named `label`, or None if the folder lacks it."""
    path = next(folder.glob(f"{name}.csv*"), None) if folder else None
    if path is None:
        return None
    separator = ";" if name == "bank-marketing" else ","
    frame = pd.read_csv(path, sep=separator, na_values=["?", "NA"], keep_default_na=False)
    frame = frame.drop(columns=["Instance_name", "animal"], errors="ignore")
    return frame.astype(dict.fromkeys(frame.select_dtypes(bool), str)).rename(columns={LABELS[name]: "label"})


def fashion(part="train"):
    if not FASHION.is_dir():
        return None
    pixels = np.frombuffer(
        gzip.decompress((FASHION / f"{part}-images-idx3-ubyte.gz").read_bytes()), np.uint8, offset=16
    )
    labels = np.frombuffer(gzip.decompress((FASHION / f"{part}-labels-idx1-ubyte.gz").read_bytes()), np.uint8, offset=8)
    return pd.concat([pd.DataFrame(pixels.reshape(-1, 784)).add_prefix("p"), pd.Series(labels, name="label")], axis=1)


def clustered(size, numeric, nominal=0, seed=0):
    """Points around 200 centres. Each nominal attribute mostly takes its centre's value."""
    rng, shared = np.random.default_rng(seed), np.random.default_rng(0)
    centre = rng.integers(0, 200, size)
    columns = {f"x{at}": (shared.random(200)[centre] + rng.normal(0, 0.03, size)).round(5) for at in range(numeric)}
    for at in range(nominal):
        values = 3 + 3 * at
        codes = np.where(rng.random(size) < 0.9, shared.integers(0, values, 200)[centre], rng.integers(0, values, size))
        columns[f"c{at}"] = pd.Categorical.from_codes(codes, [f"v{code}" for code in range(values)])
    labels = np.where(rng.random(size) < 0.9, centre % 3, rng.integers(0, 3, size))
    return pd.DataFrame(columns | {"label": pd.Categorical.from_codes(labels, ["red", "green", "blue"])})


def split(frame, queries=None, seed=0):
    """Examples, and a random fifth as queries."""
    shuffled = frame.sample(frac=1, random_state=seed).reset_index(drop=True)
    queries = queries or len(frame) // 5
    return shuffled[queries:].reset_index(drop=True), shuffled[:queries]


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def process(*command, cwd=None):
    """The seconds and the peak resident gigabytes of a whole process."""
    start = time.perf_counter()
    child = subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    complaints = child.stderr.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed: {complaints.decode()}")
    return time.perf_counter() - start, usage.ru_maxrss / 1e6


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def header(*names):
    row(*names)
    print("|---" * len(names) + "|")
