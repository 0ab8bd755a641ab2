"""The methods that explain a tree: its rules, its figure and its predictors' importance."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.console import printable
from mlcompat.core.memory import require_memory
from mlcompat.core.options import matlab_call
from mlcompat.core.rules import choice, is_empty
from mlcompat.core.structs import Struct
from mlcompat.data.labels import level_names
from mlcompat.engines.trees.importance import predictor_importance, surrogate_association
from mlcompat.learners.tree.nodes import HasNodes
from mlcompat.learners.tree.options import RangeOptions, ViewOptions
from mlcompat.plots.importance import plot_importance
from mlcompat.plots.tree import Diagram, Rule, plot_tree

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Inspectable(HasNodes):
    _task: ClassVar[str]

    def _node_texts(self) -> list[str]:
        """Spell what each node predicts."""
        raise NotImplementedError

    def _node_shades(self) -> np.ndarray:
        """Give each node's class code, or the place of its mean in the range from 0 to 1."""
        raise NotImplementedError

    def predictorImportance(self) -> np.ndarray:
        """Add up the risk that each predictor's splits remove, and divide by the branch count.

        Surrogate splits count too.

        Returns
        -------
        ndarray
            A value per predictor.

        Examples
        --------
        >>> iris = ml.prData("iris")
        >>> ml.fitctree(iris.input.T, iris.output).predictorImportance().round(4)
        array([0.    , 0.    , 0.0907, 0.0682])
        """
        return predictor_importance(self._engine, len(self._encoding.names))[0]

    def surrogateAssociation(self, nodes: ArrayLike | None = None) -> np.ndarray:
        """Measure how well each predictor can stand in for each other.

        Parameters
        ----------
        nodes : vector, optional
            The nodes to use, counted from 1; by default all.

        Returns
        -------
        ndarray
            Row i has each predictor's mean association over the nodes that split on predictor i.

        Examples
        --------
        >>> iris = ml.prData("iris")
        >>> Mdl = ml.fitctree(iris.input.T, iris.output, Surrogate="on")
        >>> Mdl.surrogateAssociation(1)[2].round(2)
        array([0.76, 0.5 , 1.  , 1.  ])
        """
        count = len(self._encoding.names)
        require_memory(8 * count**2, f"The association of {count} predictors")
        mask = None if nodes is None or is_empty(nodes) else self._node_mask("nodes", nodes)
        return surrogate_association(self._engine, count, np.ones(1), mask)

    @matlab_call()
    def nodeVariableRange(
        self, nodeID: int, *pairs: object, **options: Unpack[RangeOptions]
    ) -> Struct:
        """Give the values of each predictor that lead to a node.

        Parameters
        ----------
        nodeID : int
            Counted from 1.

        Returns
        -------
        Struct
            A field per predictor, with ``[low, high]`` or the levels of a categorical one.

        Examples
        --------
        >>> iris = ml.prData("iris")
        >>> ml.fitctree(iris.input.T, iris.output).nodeVariableRange(6).x3
        array([24.5, 49.5])
        """
        node, names = self._node_rule().check("nodeID", nodeID) - 1, self._encoding.names
        columns = () if options["OmitUnusedVariables"] else range(len(names))
        ranges = {key: self._levels.get(key, np.array([-np.inf, np.inf])).copy() for key in columns}
        for parent, side in reversed(list(self._way_up(node))):
            column = self.CutPredictorIndex[parent] - 1
            if column in self._levels:
                ranges[column] = self.CutCategories[parent, side].copy()
            else:
                bounds = ranges.setdefault(column, np.array([-np.inf, np.inf]))
                bounds[1 - side] = self.CutPoint[parent]
        return Struct({names[column]: ranges[column] for column in sorted(ranges)})

    def _way_up(self, node: int) -> Iterator[tuple[int, int]]:
        """Yield each ancestor, and its side on which the node lies: 0 for left, 1 for right."""
        while node:
            node, child = int(self.Parent[node]) - 1, node
            yield node, int(self._engine.children[node, 1] == child)

    @matlab_call()
    def view(self, *pairs: object, **options: Unpack[ViewOptions]) -> "Axes | None":
        """Print the tree's rules, or draw it as `plot` does.

        Returns
        -------
        matplotlib Axes or None
            The Axes come with ``Mode="graph"``.

        Examples
        --------
        >>> ml.fitctree([1, 2, 4, 5], ["a", "a", "b", "b"], MinParentSize=2).view()
        Decision tree for classification
        1  if x1<3 then node 2 elseif x1>=3 then node 3 else a
        2  class = a
        3  class = b
        """
        if options["Mode"] == "graph":
            return self.plot()
        lines, width = [f"Decision tree for {self._task}"], len(str(self.NumNodes))
        for node, text in enumerate(self._node_texts()):
            lines.append(f"{node + 1:>{width}}  {self._statement(node, text)}")
        print(printable("\n".join(lines)))
        return None

    def _statement(self, node: int, prediction: str) -> str:
        left, right = self.Children[node]
        if not left:
            return f"{'fit' if self._task == 'regression' else 'class'} = {prediction}"
        name, cut, sides = self._rule(node)
        first, second = [
            f"{name}={levels[0]}" if len(levels) == 1 else f"{name} in {{{' '.join(levels)}}}"
            for levels in sides
        ] or (f"{name}<{cut:g}", f"{name}>={cut:g}")
        return f"if {first} then node {left} elseif {second} then node {right} else {prediction}"

    def _rule(self, node: int) -> Rule:
        sides = [level_names(levels) for levels in self.CutCategories[node] if len(levels)]
        return Rule(self.CutPredictor[node], self.CutPoint[node], sides)

    def plot(self, kind: str = "tree", ax: "Axes | None" = None) -> "Axes":
        """Draw the tree, or the importance of its predictors.

        Of a large tree, the figure shows the splits that most rows reach. A dashed box stands for
        a branch that goes on.

        Parameters
        ----------
        kind : "tree" or "importance"
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes

        Examples
        --------
        >>> iris = ml.prData("iris")
        >>> ml.fitctree(iris.input.T, iris.output).plot("importance").get_xlabel()
        'Predictor importance'
        """
        if choice("tree", "importance").check("kind", kind) == "importance":
            return plot_importance(self.predictorImportance(), self.PredictorNames, ax)
        diagram = Diagram(
            title=f"Decision tree for {self._task}",
            children=self.Children - 1,
            sizes=self.NodeSize,
            predictions=self._node_texts(),
            shades=self._node_shades(),
            rule=self._rule,
        )
        return plot_tree(diagram, ax)
