"""Makes docs/api.md from the signatures, the docstrings and the declared options."""

import functools
import inspect
import re
from dataclasses import InitVar

import knndb
from knndb.options.declaration import REQUIRED, declared
from knndb.sklearn import KNNClassifier, KNNRegressor

OPENING = """# API reference

Made from the signatures and docstrings by `make docs`. [Python](python.md) is the introduction.
In each example, `db` holds the dataset `penguins` and its run `monday`."""


def page():
    sections = [OPENING, "## knndb.open", class_section(knndb.Database, "argument", knndb.Database.__init__)]
    groups = {}
    sections.append("## Commands")
    for name, method in commands().items():
        sections += callable_sections(name, method, method, groups)
    sections.append("## Estimators")
    for estimator in KNNClassifier, KNNRegressor:
        sections += callable_sections(f"knndb.sklearn.{estimator.__name__}", estimator, estimator.__init__, groups)
        sections.append(members_table(estimator))
    sections.append("## Option groups")
    for group in groups:
        sections += [f"### {group.__name__}", prose(group.__doc__), options_table(declared(group).values())]
    sections.append("## Results")
    for result in results():
        sections.append(f"### {result.__name__}")
        if result is not knndb.Table:
            sections.append(f"A kind of {link(result.__base__)}.")
        sections += [class_section(result, "field", result), members_table(result)]
    return "\n\n".join(filter(None, sections)) + "\n"


def commands():
    """Every public method of a database and of its groups, by the name that it is called by."""
    db = knndb.open(":memory:")
    members = public(knndb.Database)
    groups = [name for name, member in members.items() if isinstance(member, functools.cached_property)]
    found = {f"db.{name}": member for name, member in members.items() if name not in groups}
    for group in groups:
        methods = public(type(getattr(db, group)))
        found.update({f"db.{group}.{name}": method for name, method in methods.items()})
    return found


def results():
    exported = [getattr(knndb, name) for name in knndb.__all__]
    classes = [each for each in exported if issubclass(each, knndb.Table)]
    return sorted(classes, key=lambda each: len(each.__mro__))


def public(cls):
    return {name: member for name, member in vars(cls).items() if not name.startswith("_")}


def callable_sections(name, documented, function, groups):
    """Its own options are listed, and its groups are linked, and noted in `groups` to be listed once."""
    signature = inspect.signature(function)
    parameters = list(signature.parameters.values())[1:]
    sections = []
    call = call_of(function)
    if call is not None:
        fields = declared(call).values()
        used = dict.fromkeys(field.group for field in fields if is_group(field.group))
        groups.update(used)
        own = [field for field in fields if field.option and field.group not in used]
        parameters = [each for each in parameters if each.kind != each.KEYWORD_ONLY]
        sections = [options_table(own), groups_sentence(used, getattr(call, "leaves_out", ()))]
    shown = signature.replace(parameters=parameters)
    return [
        f"### {name}",
        signature_block(name, shown, has_options=call is not None),
        prose(documented.__doc__),
        *sections,
    ]


def call_of(function):
    """The class that declares a method's parameters, if one does."""
    if not hasattr(function, "__wrapped__"):
        return None
    _, call = inspect.signature(function.__wrapped__).parameters.values()
    return call.annotation


def is_group(cls):
    return "__dataclass_fields__" in vars(cls)


def signature_block(name, signature, has_options):
    parameters = plain(signature.replace(return_annotation=signature.empty))
    if has_options:
        parameters = parameters.removesuffix(")") + ", *, ...)"
    returns = "" if signature.return_annotation is None else f" -> {type_name(signature.return_annotation)}"
    return f"```text\n{name}{parameters}{returns}\n```"


def groups_sentence(groups, left_out):
    if not groups:
        return ""
    links = ", ".join(map(link, groups))
    but = ", ".join(f"`{name}`" for name in left_out)
    return f"Option groups: {links}; but not {but}." if left_out else f"Option groups: {links}."


def options_table(fields):
    rows = []
    for field in fields:
        kind = ", ".join(f'`"{choice}"`' for choice in field.option.choices) or f"`{type_name(field.type)}`"
        default = "required" if field.default is REQUIRED else field.option.otherwise or f"`{field.default!r}`"
        rows.append([f"`{field.name}`", kind, default, field.option.help])
    return table(["option", "takes", "default", "meaning"], rows)


def class_section(cls, heading, annotated):
    """A class's docstring, with its list of arguments or attributes as a table. None may be left out."""
    text, listed = re.split(r"\n(?:Args|Attributes):\n", inspect.cleandoc(cls.__doc__))
    meanings = dict(re.findall(r"^ +(\w+): (.*)", listed, re.MULTILINE))
    types = inspect.get_annotations(annotated)
    names = [name for name in types if name != "return" and not isinstance(types[name], InitVar)]
    rows = [[f"`{name}`", f"`{type_name(types[name])}`", meanings[name]] for name in names]
    return f"{text}\n{table([heading, 'type', 'meaning'], rows)}"


def members_table(cls):
    rows = []
    for name, member in public(cls).items():
        if isinstance(member, property):
            rows.append([f"`{name}`", member.__doc__])
        elif inspect.isfunction(member) and member.__module__.startswith("knndb"):
            parameters = ", ".join(list(inspect.signature(member).parameters)[1:])
            rows.append([f"`{name}({parameters})`", member.__doc__])
    return table(["member", "meaning"], rows)


def link(cls):
    return f"[{cls.__name__}](#{cls.__name__.lower()})"


def prose(docstring):
    text, prompt, example = inspect.cleandoc(docstring).partition(">>> ")
    return f"{text}```pycon\n{prompt}{example}\n```" if example else text


def type_name(annotation):
    return plain(inspect.formatannotation(annotation))


def plain(thing):
    """Without the modules that types come from."""
    return re.sub(r"\b(?:[a-z_]+\.)+(?=[A-Za-z])", "", str(thing))


def table(headings, rows):
    if not rows:
        return ""
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)
