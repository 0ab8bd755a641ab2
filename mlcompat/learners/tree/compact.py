"""One tree of an ensemble, as a model of its own."""

from mlcompat.core.structs import Struct
from mlcompat.data.classes import Classes
from mlcompat.data.dataset import Response
from mlcompat.data.encoding import Encoding
from mlcompat.engines.trees.nodes import Trees
from mlcompat.learners.tree.classification import CompactClassificationTree
from mlcompat.learners.tree.regression import CompactRegressionTree
from mlcompat.learners.tree.storage import stored


def compact_tree(
    tree: Trees,
    encoding: Encoding,
    response: Response,
    classes: Classes | None,
    prune_criterion: str | None = None,
) -> CompactClassificationTree | CompactRegressionTree:
    """Give a regression tree if there are no classes. With no criterion, PruneList is empty."""
    fields = {
        "_encoding": encoding,
        "_response": response,
        "_nodes": stored(tree),
        "_prune_criterion": prune_criterion,
    }
    if classes is None:  # A tree has a prediction for every row, so it needs no default.
        return CompactRegressionTree._from_fields(fields | {"DefaultResponse": Struct()})
    return CompactClassificationTree._from_fields(fields | {"_classes": classes})
