"""A script of the form that the Classification Learner app exports, with MATLAB's lines above."""

import numpy as np
import pandas as pd

import mlcompat as ml

iris = ml.prData("iris")
T = pd.DataFrame(iris.input.T / 10, columns=["SL", "SW", "PL", "PW"])
T["Species"] = pd.Categorical.from_codes(iris.output - 1, ["setosa", "versicolor", "virginica"])
T = T[T.Species != "setosa"]

# rng(1);
ml.rng(1)
# predictors = T(:, {'SL', 'SW', 'PL', 'PW'});
predictors = T[["SL", "SW", "PL", "PW"]]
# names = categorical({'versicolor'; 'virginica'}, {'setosa' 'versicolor' 'virginica'});
names = pd.Categorical(["versicolor", "virginica"], ["setosa", "versicolor", "virginica"])
# svm = fitcsvm(predictors, T.Species, 'KernelFunction', 'linear', 'PolynomialOrder', [], ...
#     'KernelScale', 'auto', 'BoxConstraint', 1, 'Standardize', true, 'ClassNames', names);
svm = ml.fitcsvm(predictors, T.Species, "KernelFunction", "linear", "PolynomialOrder", [],
    "KernelScale", "auto", "BoxConstraint", 1, "Standardize", True,
    "ClassNames", names)  # fmt: skip
# folds = crossval(svm, 'KFold', 5);
folds = ml.crossval(svm, "KFold", 5)
# [predictions, scores] = kfoldPredict(folds);
predictions, scores = ml.kfoldPredict(folds, nargout=2)
# accuracy = 1 - kfoldLoss(folds, 'LossFun', 'ClassifError')
accuracy = 1 - ml.kfoldLoss(folds, "LossFun", "ClassifError")

print(f"accuracy = {accuracy:.4f}, with {np.sum(predictions != T.Species)} of {len(T)} rows wrong")
ml.confusionchart(T.Species, predictions).figure.savefig("exported_svm.png")
