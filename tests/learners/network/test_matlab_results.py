"""Figures from MathWorks' documentation. All but the first test's are recalled, not re-read."""

import numpy as np
import pytest

import mlcompat as ml
from tests.helpers import printed

NETWORK_PREDICTIONS = """
13.9602 15.1340 16.6884
11.2792 12.2332 13.4849
19.5525 21.7303 23.9473
22.6950 25.5260 28.1201
10.4533 11.3377 12.4984
17.6935 19.5194 21.5152
12.4312 13.4797 14.8614
11.7998 12.7963 14.1071
16.6860 18.3305 20.2070
24.1142 27.0301 29.7811"""
LINEAR_PREDICTIONS = """
12.3963 16.2569 19.5263
5.8328 10.1568 12.6058
17.1726 20.6398 24.9748
23.3790 28.1122 31.3617
17.0036 22.5314 23.0539
16.6120 17.0713 20.1062
10.9274 12.3302 13.2707
14.9130 14.6659 12.7100
16.3103 17.7497 20.8477
19.6229 25.7109 30.5389"""
CARS_LOG = """
102.962345 46.853164 6.700877 115.730384
55.403995 22.171181 1.811805 53.086379
37.588848 11.135231 0.782861 38.580002
29.713458 8.379231 0.392009 31.021379
17.523851 9.958164 2.137584 17.594863
12.700624 2.957771 0.744551 14.209019
11.841152 1.907378 0.201770 13.159899
10.162988 2.542555 0.576907 11.352490
8.889095 2.779980 0.615716 10.446334
7.670335 2.400272 0.648711 10.424337"""
PATIENTS_LOG = """
516.021993 3220.880047 0.644473 568.289202
313.056754 229.931405 0.067026 304.023695
308.461807 277.166516 0.011122 296.935608
262.492770 844.627934 0.143022 240.559640
169.558740 1131.714363 0.336463 152.531663
89.134368 362.084104 0.382677 83.147478
83.309729 994.830303 0.199923 76.634122
70.731524 327.637362 0.041366 66.421750
66.650091 124.369963 0.125232 65.914063
66.404753 36.699328 0.016768 65.357335"""
SMOKERS_LOG = """
1 2.602935 26.866935 0.262009 2.793048 0
2 1.470816 42.594723 0.058323 1.247046 0
3 1.299292 25.854432 0.034910 1.507857 1
10 0.391994 8.377717 0.560480 0.425466 0
19 0.327273 0.010018 0.003313 0.328773 0
25 0.325181 0.758050 0.135868 0.332035 6"""
QUARTILES = [0.25, 0.5, 0.75]

# No repair may fire in an example of MATLAB's.
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def test_cross_validated_quantile_network():
    x = np.linspace(-10, 10, 1000)[:, None]
    y = 1 + 0.05 * x + np.sin(x) / x + 0.2 * ml.randn(1000, 1)
    CVMdl = ml.fitrqnet(x, y, Quantiles=[0.05, 0.5, 0.95], KFold=5)

    def baseline_loss(CMP, Xtrain, Ytrain, Wtrain, Xtest, Ytest, Wtest):
        r = Ytest - ml.quantile(Ytrain, CMP.Quantiles)
        return (Wtest * r * (CMP.Quantiles - (r < 0))).sum(axis=0) / Wtest.sum()

    assert printed(ml.kfoldfun(CVMdl, baseline_loss).mean(axis=0)) == "0.0436 0.2131 0.0484"
    assert ml.kfoldLoss(CVMdl) == pytest.approx([0.0230, 0.0875, 0.0229], abs=0.0006)
    assert type(CVMdl.Trained[0]) is ml.CompactRegressionQuantileNeuralNetwork
    assert (
        repr(CVMdl)
        == """\
  RegressionPartitionedQuantileModel
    CrossValidatedModel: 'QuantileNeuralNetwork'
         PredictorNames: {'x1'}
           ResponseName: 'Y'
        NumObservations: 1000
                  KFold: 5
              Partition: [1×1 cvpartition]
      ResponseTransform: 'none'
              Quantiles: [0.0500 0.5000 0.9500]"""
    )


@pytest.fixture
def cars(table):
    names = ["Acceleration", "Displacement", "Horsepower", "Model_Year", "Origin", "Weight", "MPG"]
    return table("carbig")[names].dropna()


def fit_on_cars(cars, fit, **options):
    X, partition = cars.iloc[:, [0, 1, 2, 5]].to_numpy(), ml.cvpartition(392, Holdout=0.2)
    model = fit(
        X[partition.training()], cars.MPG[partition.training()], Quantiles=QUARTILES, **options
    )
    return model, *model.predict(X[partition.test()], nargout=2)


def test_quantile_network_on_cars(cars):
    _, predictions, crossing = fit_on_cars(cars, ml.fitrqnet, Standardize=True, Lambda=0.05)
    assert printed(predictions[:10]).split() == NETWORK_PREDICTIONS.split()
    assert not crossing.any()


def test_linear_model_on_cars(cars):
    model, predictions, crossing = fit_on_cars(cars, ml.fitrqlinear, BetaTolerance=1e-6, Lambda=1)
    assert printed(model.Bias) == "17.0004 23.0029 29.5243"
    assert printed(predictions[:10]).split() == LINEAR_PREDICTIONS.split()
    assert crossing.sum() == 7


def first_rows(model):
    columns = ["TrainingLoss", "Gradient", "Step", "ValidationLoss"]
    return printed(model.TrainingHistory[columns][:10], 6).split()


def test_early_stopping_on_cars(cars, capsys):
    first = ml.cvpartition(392, Holdout=1 / 3)
    rest = cars[first.training()]
    second = ml.cvpartition(len(rest), Holdout=1 / 2)
    options = {"ValidationData": rest[second.test()], "Standardize": True, "Verbose": 1}
    model = ml.fitrnet(rest[second.training()], "MPG", **options)
    assert first_rows(model) == CARS_LOG.split()
    assert printed(model.loss(cars[first.test()], "MPG")) == "7.4101"
    lines = capsys.readouterr().out.splitlines()
    assert lines[4].startswith("|           1|  102.962345|   46.853164|    6.700877|")
    assert lines[-2].startswith("|          25|    5.520766|")
    assert lines[14:18] == lines[:4]


def test_training_log_on_patients(table):
    names = ["Age", "Diastolic", "Gender", "Height", "Smoker", "Weight", "Systolic"]
    patients, partition = (
        table("patients")[names].astype({"Smoker": bool}),
        ml.cvpartition(100, Holdout=0.3),
    )
    options = {"ValidationData": patients[partition.test()], "StoreHistory": True}
    model = ml.fitrnet(patients[partition.training()], "Systolic", **options)
    assert first_rows(model) == PATIENTS_LOG.split()


def test_scaling_skips_incomplete_rows():
    """Measured on MATLAB R2024a by the GNU Octave statistics project."""
    iris = ml.prData("iris").input.T / 10
    iris[6, 2] = iris[119, 3] = np.nan
    model = ml.fitrnet(iris[:, 1:], iris[:, 0], Standardize=True, IterationLimit=1)
    assert model.NumObservations == 150
    mu = [3.0608108108108096, 3.7655405405405395, 1.203378378378378]
    sigma = [0.43214937187299296, 1.7636045663278643, 0.76339873235638711]
    np.testing.assert_allclose([model.Mu, model.Sigma], [mu, sigma], rtol=1e-14)


@pytest.fixture
def smokers(table):
    """The training rows and the test rows."""
    names = ["Diastolic", "Systolic", "Gender", "Height", "Weight", "Age", "Smoker"]
    patients = table("patients")[names].astype({"Smoker": bool})
    partition = ml.cvpartition(patients.Smoker, Holdout=0.3)
    return patients[partition.training()], patients[partition.test()]


def test_early_stopping_of_a_classifier(smokers):
    train, test = smokers
    model = ml.fitcnet(train, "Smoker", ValidationData=test, StoreHistory=True)
    expected = np.loadtxt(SMOKERS_LOG.splitlines())
    history = model.TrainingHistory.drop(columns="Time").to_numpy()
    assert len(history) == 25
    assert printed(history[expected[:, 0].astype(int) - 1], 6) == printed(expected, 6)
    assert printed(model.loss(test, LossFun="crossentropy"), 6) == "0.328773"


def test_loss_and_edge_of_a_classifier(smokers):
    train, test = smokers
    model = ml.fitcnet(train, "Smoker", Standardize=True)
    assert printed([model.loss(test, "Smoker"), model.edge(test, "Smoker")]) == "0.0671 0.8657"
    assert model.ConvergenceInfo.Iterations == 22


def test_a_classifier_scales_complete_rows_that_keep_the_prior():
    """Measured on MATLAB R2024a by the GNU Octave statistics project."""
    DS = ml.prData("iris")
    iris = DS.input.T / 10
    iris[2, 1] = iris[16, 3] = iris[139, 0] = np.nan
    model = ml.fitcnet(iris, DS.output, Standardize=True)
    mu = [5.8405997732426291, 3.0547817460317455, 3.7612840136054406, 1.1980799319727886]
    sigma = [0.82803317153591371, 0.43533400398915184, 1.7640762592568813, 0.76297286301694878]
    np.testing.assert_allclose([model.Mu, model.Sigma], [mu, sigma], rtol=1e-13)
