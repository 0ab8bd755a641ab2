"""Feature selection for regression by neighbourhood component analysis.

Usage: python feature_weights.py [robotarm.mat or .npz]

The robotarm data may not be shipped. On it, MATLAB prints 0.0844, 0.0845 and 1.0549e-04.
"""

import sys

import mlcompat as ml
from mlcompat.demo import robotarm_stand_in

if len(sys.argv) > 1:
    print(f"Data: {sys.argv[1]}")
    d = ml.load(sys.argv[1])
else:
    print("Data: a generated stand-in; the numbers are not comparable with MATLAB's.")
    d = robotarm_stand_in()

ml.rng(1, "twister")
nca = ml.fsrnca(d.Xtrain, d.ytrain)
loss = ml.loss(nca, d.Xtest, d.ytest)
print(f"Loss with all features: {loss:.4f}")

keep = nca.FeatureWeights > nca.FeatureWeights.max() * 0.001
nca2 = ml.fsrnca(d.Xtrain[:, keep], d.ytrain)
loss2 = ml.loss(nca2, d.Xtest[:, keep], d.ytest)
print(f"Loss with {keep.sum()} features: {loss2:.4f}")
print(f"Difference: {abs(loss - loss2):.4e}")

nca.plot().figure.savefig("feature_weights.png")
