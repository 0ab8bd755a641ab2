"""Which class a record stands for: a public one, or one that the program has defined.

A name from a file is only ever compared with the names of classes, and never imported.
"""

from collections.abc import Callable, Iterator

from mlcompat.core.objects import MatlabObject
from mlcompat.files.records.record import Fields, package
from mlcompat.models.template import Template

TEMPLATE = "FitTemplate"  # MATLAB's one class for all templates, which differ in Type and Method.
_FIRST_VERSION = 2  # Version 1 is format 1, which all classes shared.


def stored_name(kind: type[MatlabObject]) -> str:
    return TEMPLATE if issubclass(kind, Template) else kind.__name__


def version_of(kind: type[MatlabObject]) -> int:
    return getattr(kind, "_version", _FIRST_VERSION)


def class_for(name: str, fields: Fields) -> type[MatlabObject]:
    if name == TEMPLATE:
        return template_class(fields["Type"], fields["Method"])
    public = getattr(package, name) if name in package.__all__ else None
    if isinstance(public, type) and issubclass(public, MatlabObject):
        return public
    if kind := _find(MatlabObject, lambda each: stored_name(each) == name):
        return kind
    raise ValueError("mlcompat has no such class")


def template_class(task: str, method: str) -> type[Template]:
    def matches(kind: type) -> bool:
        return (getattr(kind, "Type", None), getattr(kind, "Method", None)) == (task, method)

    if (kind := _find(Template, matches)) and issubclass(kind, Template):
        return kind
    raise ValueError(f"mlcompat has no {task} learner {method!r}")


def _find(base: type[MatlabObject], matches: Callable[[type], bool]) -> type[MatlabObject] | None:
    """Search the defined classes, and then those that come with the public names."""
    if found := _defined(base, matches):
        return found
    for name in sorted(package.__all__, key=lambda name: not name.startswith("fit")):
        getattr(package, name)
        if found := _defined(base, matches):
            return found
    return None


def _defined(
    base: type[MatlabObject], matches: Callable[[type], bool]
) -> type[MatlabObject] | None:
    """Prefer our own class. Of others take the newest, as a notebook may define one again."""
    found = list(filter(matches, _subclasses(base)))
    ours = [kind for kind in found if kind.__module__.startswith("mlcompat.")]
    return next(iter(ours or reversed(found)), None)


def _subclasses(base: type[MatlabObject]) -> Iterator[type[MatlabObject]]:
    for kind in base.__subclasses__():
        yield kind
        yield from _subclasses(kind)
