"""Sequential forward input selection on iris, with its recognition curve."""

import matplotlib.pyplot as plt
import numpy as np

import mlcompat as ml

DS = ml.prData("iris")
best, bestRate, allInputs, allRates, seconds = ml.inputSelectSequential(DS)
plt.savefig("input_selection_knnc.png")

ml.inputSelectSequential(DS, np.inf, "svmc")
plt.savefig("input_selection_svmc.png")
