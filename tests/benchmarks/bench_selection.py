"""Input selection beside scikit-learn and mlxtend.

The peers would take hours, so they are timed on a sample of the models and of the left-out rows.
"""

import numpy as np
from mlxtend.feature_selection import SequentialFeatureSelector
from sklearn import config_context
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import LeaveOneOut
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.svm import SVC

import mlcompat as ml
from tests.benchmarks.timing import Row, best_time, class_data

MODELS, LEFT_OUT = 24, 10


def neighbours_time(k, algorithms=("auto",)):
    def time(X, y):
        searches = [NearestNeighbors(n_neighbors=k, algorithm=name) for name in algorithms]
        return min(best_time(lambda s=s: y[s.fit(X).kneighbors()[1]], 0, False) for s in searches)

    return time


def retraining_time(fit):
    def time(X, y):
        def loop():
            for row in np.linspace(0, len(X) - 1, LEFT_OUT).astype(int):
                fit(np.delete(X, row, 0), np.delete(y, row)).predict(X[[row]])

        with config_context(assume_finite=True, skip_parameter_validation=True):
            return best_time(loop, 0, False) * len(X) / LEFT_OUT

    return time


def mixtures(X, y):
    model = GaussianMixture(2, covariance_type="diag")
    return [model.fit(X[y == label]) for label in np.unique(y)][-1]


def compared(title, DS, classifier, peer_time, target, param=None, search=ml.inputSelectSequential):
    def run():
        return search(DS, None, classifier, param, 0, Verbose=0)

    subsets = run().allSelectedInput
    sample = [subsets[int((each + 0.5) * len(subsets) / MODELS)] for each in range(MODELS)]
    peer = np.mean([peer_time(DS.input[each - 1].T.copy(), DS.output) for each in sample])
    title = "{}, {}×{}".format(title, *DS.input.T.shape)
    return Row(title, best_time(run, warm=False), "scikit-learn", peer * len(subsets), target)


def many_classes(count):
    """Fifty samples from each of some overlapping classes."""
    source = np.random.default_rng(count)
    y = source.permutation(50 * count) % count
    return source.normal(size=(count, 10))[y] + source.normal(size=(len(y), 10)), y


def many_class_rows():
    X, y = many_classes(100)
    DS, half = ml.designSet(X, y), ml.designSet(*many_classes(50))
    model, reference = ml.svmcTrain(DS), SVC(C=3, gamma="auto").fit(X, y)
    ours = best_time(lambda: ml.svmcEval(DS.input, model))
    peer = best_time(lambda: reference.predict(X), warm=False)
    yield Row("`svmcEval`, 5000×10, 100 classes", ours, "scikit-learn", peer)
    ours, fewer = (best_time(lambda each=each: ml.perfLoo(each, "svmc")) for each in (DS, half))
    pairs = (100 * 99) / (50 * 49)
    yield Row("svmc leave-one-out, 100 classes", ours, "50 classes, scaled by pairs", fewer * pairs)


def rows():
    large, medium = (ml.designSet(*class_data(rows, 30)) for rows in (5000, 600))
    yield compared("knnc", large, "knnc", neighbours_time(1), 40)
    tuned = neighbours_time(1, ("kd_tree", "brute"))
    yield compared("knnc, the peer's best algorithm for each subset", large, "knnc", tuned, 40)
    yield compared("knnc with k = 5", large, "knnc", neighbours_time(5), 1, {"k": 5})

    iris, wine = ml.prData("iris"), ml.prData("wine")
    selector = SequentialFeatureSelector(KNeighborsClassifier(1), 4, cv=LeaveOneOut())
    ours = best_time(lambda: ml.inputSelectSequential(iris, plotOpt=0, Verbose=0))
    peer = best_time(lambda: selector.fit(iris.input.T, iris.output), warm=False)
    yield Row("knnc, iris", ours, "mlxtend", peer, 500)

    wine.input = ml.inputNormalize(wine.input)
    svm = retraining_time(SVC(C=3, gamma="auto").fit)
    yield compared("svmc, normalised wine", wine, "svmc", svm, 30)
    yield compared("svmc", medium, "svmc", svm, 30)
    yield compared("qc", medium, "qc", retraining_time(QuadraticDiscriminantAnalysis().fit), 200)
    yield compared("nbc", medium, "nbc", retraining_time(GaussianNB().fit), 200)
    yield compared("gmmc", ml.designSet(*class_data(300, 8)), "gmmc", retraining_time(mixtures), 1)
    exhaustive = {"search": ml.inputSelectExhaustive}
    yield compared("Exhaustive knnc, wine", wine, "knnc", neighbours_time(1), 1, **exhaustive)
    yield from many_class_rows()
