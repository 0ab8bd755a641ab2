"""docs/reference.md, from the docstrings and the option declarations."""

import inspect
import re

import mlcompat as ml
import mlcompat.sklearn
from mlcompat.toolbox.catalogue import CATALOGUE

HEAD = """# Reference

Generated from the code by `python -m tests.manual`. `help(ml.name)` adds an example to each entry.
A default of `None` is explained under Meaning. [Porting](porting.md) has the calling rules.
"""
SECTIONS = {
    "learners": "Classification and regression",
    "models": "Cross-validated models",
    "distances": "Distances and neighbours",
    "evaluation": "Curves and charts",
    "partitions": "Partitions",
    "selection": "Feature selection",
    "toolbox": "Input selection and its classifiers",
    "stats": "Random numbers and statistics",
    "files": "Files",
    "compare": "Checks",
    "methods": "Methods as functions",
    "tasks": "Parallel work",
    "core": "Structs, errors and repairs",
    "sklearn": "scikit-learn estimators, in `mlcompat.sklearn`",
}


def described(member):
    """Turn a numpydoc docstring into Markdown, without its examples and options."""
    text = re.split(r"\n(?:Other Parameters|Examples)\n-", inspect.getdoc(member))[0]
    summary, *sections = re.split(r"\n(\w+)\n-+\n", text.replace("``", "`"))
    parts = [summary.strip()]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        entries = re.findall(r"^(\S.*?)(?: : (.*))?$((?:\n    .*)*)", body, re.MULTILINE)
        lines = [
            " ".join(f"- `{name}` {kind and f'({kind})'} {meaning}".split())
            for name, kind, meaning in entries
        ]
        parts.append(f"{title}:\n" + "\n".join(lines))
    return parts


def option_table(options):
    rows = [
        (f"`{name}`", option.rule.allowed, f"`{option.default!r}`", option.summary)
        for name, option in options.items()
    ]
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
    return "\n".join(["| Option | Values | Default | Meaning |", "|---|---|---|---|", *lines])


def function_entry(title, function, level):
    parser = getattr(function, "parser", None)
    shown = [
        each.replace(annotation=each.empty)
        for each in (parser.own if parser else inspect.signature(function).parameters.values())
        if each.name not in ("self", "pairs")
    ]
    call = str(inspect.Signature(shown))[1:-1] + ", Name=value" * bool(parser)
    parts = [f"{level} {title}", f"`{title}({call.removeprefix(', ')})`", *described(function)]
    if parser:
        parts.append(option_table(parser.options))
        parts += [f"Refused by name: {', '.join(parser.refused)}."] * bool(parser.refused)
    return parts


def class_entry(kind, seen):
    parts = [f"### {kind.__name__}", *described(kind)]
    if kind.__module__ == "mlcompat.sklearn" or issubclass(kind, dict | Exception):
        return parts
    if hasattr(kind.__init__, "parser"):
        parts += function_entry(kind.__name__, kind.__init__, "")[1:]
    fields = [name for base in kind.__mro__ for name in inspect.get_annotations(base)]
    methods = {k: v for k, v in inspect.getmembers(kind, inspect.isfunction) if k[0] != "_"}
    if names := sorted({name for name in [*fields, *dir(kind)] if name[0].isupper()}):
        parts.append(f"Properties: {', '.join(names)}.")
    inherited = [f"`{name}` as for {seen[each]}" for name, each in methods.items() if each in seen]
    parts += [f"Methods: {'; '.join(inherited)}."] * bool(inherited)
    for name, method in methods.items():
        if method not in seen:
            seen[method] = kind.__name__
            parts += function_entry(f"{kind.__name__}.{name}", method, "####")
    return parts


def flattened(declaration, prefix=""):
    for name, option in declaration.items():
        if isinstance(option, dict):
            yield from flattened(option, f"{prefix}{name}.")
        else:
            yield prefix + name, option


def text():
    public = {name: getattr(ml, name) for name in ml.__all__}
    public |= {name: getattr(mlcompat.sklearn, name) for name in mlcompat.sklearn.__all__}
    parts, seen = [HEAD.strip()], {}
    for package, title in SECTIONS.items():
        parts.append(f"## {title}")
        own = {k: v for k, v in public.items() if v.__module__.split(".")[1] == package}
        for name in sorted(own, key=lambda name: (name[0].isupper(), name)):
            member = public.pop(name)
            if inspect.isclass(member):
                parts += class_entry(member, seen)
            else:
                parts += function_entry(name, member, "###")
        for name, entry in CATALOGUE.items() if package == "toolbox" else ():
            if entry.options:
                parts += [
                    f"### The `param` of {name}",
                    option_table(dict(flattened(entry.options))),
                ]
    assert not public, f"No section holds {list(public)}"
    return "\n\n".join(parts) + "\n"
