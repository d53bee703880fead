"""Times the Python peers on a job written by timing.R, and prints one CSV row."""

import re
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np


def seconds(call: Callable[[], object], budget: float = 1.5) -> float:
    times: list[float] = []
    while sum(times) < budget:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def memory_in_use(field: str) -> float:
    return float(re.findall(field + r":\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1e3


def time_onedal(
    x: np.ndarray, y: np.ndarray, new: np.ndarray, classes: bool, settings: dict[str, int]
) -> dict[str, float]:
    from sklearnex.ensemble import RandomForestClassifier, RandomForestRegressor

    forest = RandomForestClassifier if classes else RandomForestRegressor
    model = forest(oob_score=True, **settings)
    result = time_model(model, x, y, new, classes)
    assert hasattr(model, "_onedal_estimator"), "oneDAL handed the job to scikit-learn"
    return result


def time_sparse(
    data: np.ndarray, rows: int, columns: int, settings: dict[str, int]
) -> dict[str, float]:
    """`data` holds the slots p, i and x of a dgCMatrix, and then the classes."""
    from scipy.sparse import csc_matrix
    from sklearn.ensemble import RandomForestClassifier

    stored = int(data[columns])
    starts, indices, values, y = np.split(data, np.cumsum([columns + 1, stored, stored]))
    slots = values.astype(np.float32), indices.astype(np.int32), starts.astype(np.int32)
    x = csc_matrix(slots, (rows, columns))
    return time_model(RandomForestClassifier(oob_score=True, **settings), x, y, x.tocsr(), True)


def time_model(model: Any, x: Any, y: np.ndarray, new: Any, classes: bool) -> dict[str, float]:
    Path("/proc/self/clear_refs").write_text("5")
    before = memory_in_use("VmRSS")
    model.fit(x, y)
    memory = memory_in_use("VmHWM") - before
    error = (1 - model.oob_score_) * (1 if classes else y.var())
    fit = seconds(lambda: model.fit(x, y))
    predict = seconds(lambda: model.predict(new), 1)
    return {"fit": fit, "memory": memory, "error": error, "predict": predict}


def time_shap(
    x: np.ndarray, y: np.ndarray, new: np.ndarray, classes: bool, settings: dict[str, int]
) -> dict[str, float]:
    import shap
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    model = (RandomForestClassifier if classes else RandomForestRegressor)(**settings).fit(x, y)
    explainer = shap.TreeExplainer(model)
    leaves = np.mean([tree.get_n_leaves() for tree in model.estimators_])
    explain = seconds(lambda: explainer.shap_values(new, check_additivity=False))
    return {"seconds": explain, "leaves": leaves}


def main() -> None:
    warnings.simplefilter("ignore")
    rows, columns, classes, trees, mtry, node_size, new_rows = map(int, sys.argv[3:])
    data = np.fromfile(sys.argv[2])
    settings = dict(
        n_estimators=trees, max_features=mtry, min_samples_split=node_size + 1, n_jobs=2
    )
    if sys.argv[1] == "sparse":
        result = time_sparse(data, rows, columns, settings)
    else:
        data = data.reshape(columns + 1, rows)
        x, y = np.ascontiguousarray(data[:-1].T), data[-1]
        peer = {"onedal": time_onedal, "shap": time_shap}[sys.argv[1]]
        result = peer(x, y, x[np.arange(new_rows) % rows], bool(classes), settings)
    print(",".join(result))
    print(",".join(map(str, result.values())))


if __name__ == "__main__":
    main()
