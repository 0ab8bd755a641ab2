"""A slow twin of the growing engine, which works out the gain of every cut in plain Python."""

import itertools
import math
from types import SimpleNamespace

import numpy as np

from mlcompat.engines.trees.nodes import Split, tree_of
from mlcompat.stats.stream import current_stream


def added(values):
    """Add from left to right, which newer Pythons' `sum` does not."""
    total = 0.0
    for value in values:
        total += value
    return total


class Twin:
    def __init__(self, X, categorical, y, weights, settings, split_weights=None):
        self.X, self.categorical, self.y = X.T.tolist(), categorical, y.tolist()
        self.plain = weights.tolist()
        self.w = self.plain if split_weights is None else split_weights.tolist()
        self.settings, self.K = settings, settings.classes

    def sums(self, rows, w=None):
        w, y = w or self.w, self.y
        if self.K:
            return np.array([added(w[i] for i in rows if y[i] == k) for k in range(self.K)])
        terms = [(w[i], w[i] * y[i], w[i] * y[i] * y[i]) for i in rows]
        return np.array([added(term[j] for term in terms) for j in range(3)])

    def weight(self, sums):
        return added(sums) if self.K else sums[0]

    def risk(self, sums):
        w = self.weight(sums)
        if not self.K:
            return sums[2] - sums[1] * (sums[1] / w) if w > 0 else sums[2]
        if w <= 0:
            return 0.0
        if self.settings.criterion == "deviance":
            return w * (-added(q * math.log2(q) for q in sums / w if q > 0) / 2)
        return w * (1 - added(q * q for q in sums / w))

    def gain(self, left, total, risk):
        right = total - left
        if self.K and self.settings.criterion == "twoing":
            wl, wr = added(left), added(right)
            distance = added(abs(left / wl - right / wr))
            return wl * wr * (distance * distance) / 4
        return risk - (self.risk(left) + self.risk(right))

    def node(self, rows):
        sums, plain = self.sums(rows), self.sums(rows, self.plain)
        node = SimpleNamespace(rows=rows, sums=sums, children=[0, 0], splits=[])
        node.probability = self.weight(plain)
        node.values = (plain if self.K else plain[1:2]) / node.probability
        node.counts = [sum(self.y[i] == k for i in rows) for k in range(self.K)]
        deviations = [(self.w[i], self.y[i] - node.values[0]) for i in rows]
        node.risk = self.risk(sums) if self.K else added(w * d * d for w, d in deviations)
        return node

    def runs(self, rows, predictor):
        """Group the rows that have the predictor by its value."""
        x = self.X[predictor]
        present = sorted((i for i in rows if not math.isnan(x[i])), key=lambda i: (x[i], i))
        return [(value, list(run)) for value, run in itertools.groupby(present, x.__getitem__)]

    def parent(self, node, present):
        if len(present) == len(node.rows):
            return node.sums, node.risk
        total = self.sums(present)
        return total, self.weight(total) * (node.risk / self.weight(node.sums))

    def subsets(self, sums):
        """List the sets of levels to send left, each in the order in which it is added up."""
        count = len(sums)
        if self.K > 2:
            masks = range(1, 2 ** (count - 1))
            return [[at for at in range(count)[::-1] if mask >> at & 1] for mask in masks]
        means = [own[0 if self.K else 1] / self.weight(own) for own in sums]
        order = sorted(range(count), key=means.__getitem__)
        return [order[:cut] for cut in range(1, count)]

    def splits(self, node, predictor):
        runs = self.runs(node.rows, predictor)
        present = [i for _, run in runs for i in run]
        total, risk = self.parent(node, present)
        allowed = range(self.settings.min_leaf, len(present) - self.settings.min_leaf + 1)
        if not self.categorical[predictor]:
            count = 0
            for (low, run), (high, _) in itertools.pairwise(runs):
                count += len(run)
                if count in allowed:
                    gain = self.gain(self.sums(present[:count]), total, risk)
                    yield Split(predictor, (low + high) / 2, gain=gain)
            return
        sums = [self.sums(run) for _, run in runs]
        for subset in self.subsets(sums) if runs else []:
            if sum(len(runs[at][1]) for at in subset) in allowed:
                left = sorted(int(runs[at][0]) for at in subset)
                right = [int(level) for level, _ in runs if level not in left]
                if self.K <= 2 and max(right) < min(left):
                    left, right = right, left
                gain = self.gain(added(sums[at] for at in subset), total, risk)
                yield Split(predictor, gain=gain, left=left, right=right)

    def side(self, splits, row):
        for split in splits:
            x = self.X[split.predictor][row]
            if x in split.left or x in split.right:
                return int(x in split.right)
            if x < split.cut or x >= split.cut:
                return int((x < split.cut) != (split.flip == 1))
        return None

    def mimics(self, runs, predictor, main):
        if self.categorical[predictor]:
            lead = {
                int(level): sum(self.w[i] * (1 - 2 * main[i]) for i in run) for level, run in runs
            }
            left = [level for level in lead if lead[level] > -1e-15]
            right = [level for level in lead if level not in left]
            return [Split(predictor, left=left, right=right)] if left and right else []
        return [
            Split(predictor, (low + high) / 2, flip)
            for (low, below), (high, above) in itertools.pairwise(runs)
            if len({self.y[i] for i in below + above}) > 1
            for flip in (1, -1)
        ]

    def surrogate(self, node, predictor):
        main = {i: self.side(node.splits[:1], i) for i in node.rows}
        runs = self.runs([i for i in node.rows if main[i] is not None], predictor)
        both = [i for _, run in runs for i in run]
        lighter = min(sum(self.w[i] for i in both if main[i] == side) for side in (0, 1))
        best = Split(predictor, association=-math.inf)
        for split in self.mimics(runs, predictor, main) if lighter else []:
            strays = sum(self.w[i] for i in both if self.side([split], i) != main[i])
            if 1 - strays / lighter > best.association + 1e-12:
                best = split._replace(association=1 - strays / lighter)
        present = [i for _, run in self.runs(node.rows, predictor) for i in run]
        if best.association < -1e-12:
            return None
        below = [i for i in present if self.side([best._replace(flip=1)], i) == 0]
        return best._replace(gain=self.gain(self.sums(below), *self.parent(node, present)))

    def search(self, node, root):
        settings, width = self.settings, len(self.X)
        predictors = range(width)
        if 0 < settings.sampled < width:
            predictors = current_stream().partial_permutation(width, settings.sampled).tolist()
        if (
            len(node.rows) < max(settings.min_parent, 2 * settings.min_leaf)
            or len({self.y[i] for i in node.rows}) == 1
            or (not self.K and node.risk <= settings.tolerance * root.risk)
        ):
            return
        splits = [split for predictor in predictors for split in self.splits(node, predictor)]
        node.splits = [max(splits, key=lambda split: split.gain)] if splits else []
        if splits and settings.surrogates:
            others = sorted(set(predictors) - {node.splits[0].predictor})
            found = filter(None, [self.surrogate(node, predictor) for predictor in others])
            found = sorted(found, key=lambda split: -round(split.association, 10))
            node.splits += found[: settings.surrogates]

    def grow(self):
        nodes = layer = [self.node(list(range(len(self.y))))]
        budget, stops = self.settings.max_splits, np.zeros(len(self.y), int)
        while layer and budget:
            for node in layer:
                self.search(node, nodes[0])
            parents = [node for node in layer if node.splits]
            for node in sorted(parents, key=lambda node: -node.splits[0].gain)[budget:]:
                node.splits = []
            layer = []
            for node in (node for node in parents if node.splits):
                budget -= 1
                x = np.array(self.X[node.splits[0].predictor])
                rows = np.sort(node.rows)
                rows = rows[np.argsort(x[rows], kind="stable")].tolist()
                for side in (0, 1):
                    layer.append(self.node([i for i in rows if self.side(node.splits, i) == side]))
                    node.children[side] = stops[layer[-1].rows] = len(nodes) + len(layer) - 1
            nodes = nodes + layer
        for node in nodes:
            node.size = len(node.rows)
        names = "children", "size", "probability", "risk", "counts", "values", "splits"
        return tree_of(*([getattr(node, name) for node in nodes] for name in names)), stops
