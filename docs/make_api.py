"""Writes docs/api.md from the docstrings: python docs/make_api.py"""

import inspect
import re
from pathlib import Path
from textwrap import dedent

import softroot
from softroot import datasets, fuzzy, metrics, plot, proximity, selection, threeway

MODULES = [softroot, fuzzy, threeway, proximity, metrics, selection, plot, datasets]
ENTRY_SECTIONS = {"Parameters", "Attributes", "Returns", "Raises"}


def markdown(text):
    return re.sub(r":\w+:`~?([^`]+)`", r"`\1`", text).replace("``", "`")


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare))


def describe(item, seen):
    """numpydoc as Markdown. Entries that an earlier class spelt out are only named."""
    lead, *parts = re.split(r"^([A-Z][\w ]+)\n-{3,}\n", inspect.getdoc(item), flags=re.M)
    blocks = [markdown(lead.strip())]
    for title, body in zip(parts[::2], parts[1::2], strict=True):
        if title == "Examples":
            blocks.append(f"```pycon\n{body.strip()}\n```")
        elif title in ENTRY_SECTIONS:
            lines, repeated = [], []
            for head, text in re.findall(r"^(\S.*)\n?((?: +.*\n?)*)", body, flags=re.M):
                name, _, kind = head.partition(" : ")
                entry = f"- `{name}`" + (f" ({kind})" if kind else "")
                entry += f": {' '.join(dedent(text).split())}" if text else ""
                if kind and entry in seen:
                    repeated.append(f"`{name}`")
                else:
                    lines.append(markdown(entry))
                    seen.add(entry)
            if repeated:
                lines.append(f"- As above: {', '.join(repeated)}.")
            blocks.append(f"**{title}**\n\n" + "\n".join(lines))
        else:
            blocks.append(markdown(body.strip()))
    return blocks


def own_methods(cls):
    for name in dir(cls):
        member = inspect.getattr_static(cls, name)
        function = inspect.unwrap(member.fget if isinstance(member, property) else member)
        ours = inspect.isfunction(function) and function.__module__.startswith("softroot")
        if ours and not name.startswith("_") and function.__doc__:
            yield name, function, isinstance(member, property)


def render():
    blocks = ["# API reference", "Generated from the docstrings by `python docs/make_api.py`."]
    documented, seen = set(), set()
    for module in MODULES:
        blocks.append(f"## {module.__name__}")
        for name in module.__all__:
            item = getattr(module, name)
            if not callable(item) or item in documented:
                continue
            documented.add(item)
            takes_arguments = inspect.isfunction(item) or hasattr(item, "fit")
            blocks.append(f"### {name}")
            blocks += [f"`{name}{signature(item)}`"] if takes_arguments else []
            blocks += describe(item, seen if inspect.isclass(item) else set())
            shared = []
            for method, function, is_property in own_methods(item) if inspect.isclass(item) else ():
                if function in documented:
                    shared.append(f"`{method}`")
                    continue
                documented.add(function)
                blocks.append(f"#### {name}.{method}")
                blocks += [] if is_property else [f"`{method}{signature(function)}`"]
                blocks += describe(function, set())
            blocks += [f"As above: {', '.join(shared)}."] if shared else []
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(render(), "utf-8")
