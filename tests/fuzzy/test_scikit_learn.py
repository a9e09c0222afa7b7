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
    sr.KernelFuzzyCMeans(kernel="precomputed"),
    sr.RelationalFuzzyCMeans(),
    sr.FuzzyCMedoids(),
    sr.MiniBatchFuzzyCMeans(),
]


def excused(estimator):
    # KMeans is excused from the same two. test_properties.py checks weights from fixed centres.
    reason = "random starts depend on the order and number of the rows"
    checks = {
        "check_sample_weight_equivalence_on_dense_data": reason,
        "check_sample_weight_equivalence_on_sparse_data": reason,
    }
    if getattr(estimator, "kernel", None) != "precomputed":
        return checks
    # Each of these passes something that has no memberships, and gets an error that says why.
    no_diagonal = "memberships need each new point's K(x, x), which its row of X does not hold"
    return checks | {
        "check_clustering": "it passes features, whatever the pairwise tag says",
        "check_estimators_nan_inf": "it predicts from features, and so has the wrong width",
        "check_positive_only_tag_during_fit": "it shifts the kernel until its diagonal is negative",
        "check_estimators_dtypes": "it rounds the kernel until it is not positive semi-definite",
        "check_methods_sample_order_invariance": no_diagonal,
        "check_methods_subset_invariance": no_diagonal,
        "check_fit_idempotent": no_diagonal,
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
