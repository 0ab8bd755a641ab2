"""A cross-validated quantile network, beside a baseline that ignores x."""

import numpy as np

import mlcompat as ml

ml.rng("default")
n = 1000
x = np.linspace(-10, 10, n)[:, None]
y = 1 + 0.05 * x + np.sin(x) / x + 0.2 * ml.randn(n, 1)

CVMdl = ml.fitrqnet(x, y, Quantiles=[0.05, 0.5, 0.95], KFold=5)
print(CVMdl)
print("L =", ml.kfoldLoss(CVMdl).round(4))  # MATLAB: 0.0230 0.0875 0.0229, give or take 0.0006


def baseline_loss(CMP, Xtrain, Ytrain, Wtrain, Xtest, Ytest, Wtest):
    r = Ytest - ml.quantile(Ytrain, CMP.Quantiles)
    return (Wtest * r * (CMP.Quantiles - (r < 0))).sum(axis=0) / Wtest.sum()


customL = ml.kfoldfun(CVMdl, baseline_loss).mean(axis=0)
print("customL =", customL.round(4))  # MATLAB: 0.0436 0.2131 0.0484

CVMdl.plot("bands").figure.savefig("quantile_network.png")
