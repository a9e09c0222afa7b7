import numpy as np
import pandas as pd
import pytest
from fuzzy_support import groups
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import softroot as sr

ESTIMATORS = [
    sr.FuzzyCMeans(),
    sr.GustafsonKessel(),
    sr.GathGeva(),
    sr.PossibilisticCMeans(),
    sr.PossibilisticFuzzyCMeans(),
    sr.KernelFuzzyCMeans(),
    sr.RelationalFuzzyCMeans(),
    sr.FuzzyCMedoids(),
    sr.MiniBatchFuzzyCMeans(),
]


def excused(estimator):
    # KMeans is excused from the same two. test_properties.py checks weights from fixed centres.
    reason = "random starts depend on the order and number of the rows"
    return {
        "check_sample_weight_equivalence_on_dense_data": reason,
        "check_sample_weight_equivalence_on_sparse_data": reason,
    }


@pytest.mark.filterwarnings("ignore::softroot.CoincidentClustersWarning")
@parametrize_with_checks(ESTIMATORS, expected_failed_checks=excused)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_pipeline_carries_names():
    frame = pd.DataFrame(groups()[0], columns=list("abcd"), index=np.arange(300) * 2)
    pipeline = make_pipeline(StandardScaler(), sr.FuzzyCMeans(3, random_state=0))
    pipeline.set_output(transform="pandas").fit(frame)
    assert pipeline[-1].feature_names_in_.tolist() == list("abcd")
    assert pipeline.predict_proba(frame).shape == (300, 3)
    distances = pipeline.transform(frame)
    assert distances.columns.tolist() == [f"fuzzycmeans{j}" for j in range(3)]
    assert distances.index.equals(frame.index)
    with pytest.raises(ValueError, match="same order"):
        pipeline[-1].predict(frame[list("dcba")])
