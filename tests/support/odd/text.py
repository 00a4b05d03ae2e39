"""Odd text in each text parameter of a module, and what must hold whatever the text is.

A Recipe is a task that works. try_recipes() puts generated text into each of its parameters in turn, as `prov doc`
lists them, plays all those tasks twice each in one run, and then judges every one:

- nothing in the text was run, and no program took it for an option;
- it arrived whole (in a file's name or content, a program's arguments or a request), or the task was refused
  by a message that names the parameter, points at it, or quotes the text whole;
- a line break in it began no line of a file;
- after a success, the same task changed nothing.

ODD_SEED chooses other texts. ODD_ONLY, a regular expression for MODULE.PARAMETER, leaves out the rest.
"""

import functools
import itertools
import json
import os
import random
import re
import shlex
import subprocess
from dataclasses import dataclass, field, replace
from typing import Any, Callable, Iterable, Iterator

from support.odd.traces import Site, Traces
from support.project import PROV, Project

SEED = os.environ.get("ODD_SEED", "1")
ONLY = os.environ.get("ODD_ONLY", "")
WRONG_RECIPE = re.compile("Unsupported parameter|mutually exclusive|required together|are missing|missing required")
NUMBERS = itertools.count(1)  # no two cases share one, since they may share a host

# No piece has a slash, so a path stays in its folder, and a URL on its server. `ran` is the canary.
# The quotes of the first list are paired, so that a shell which gets them runs it, rather than gives up.
QUOTING = ["$(ran)", "`ran`", "'$(ran)'", '"$(ran)"', "\\z", "*", "%s", "梨é"]
OTHERS = ["'", '"', "\\", ";ran;", "|ran", "&", ">", "?", "[a]", "\\n", "\\1", "%", "%41", "+", "#", "=", ",", ":",
          "$x", "${x}", "{{", "!", "(", "Ж", "ש", "\U0001f600", "\t", " ", " -> ", "\r"]
ENDS = [" ", "\n", "\\", "-", "#", '"']
SHAPES = ("dashed", "broken", "mixed")
OPTION_COMPLAINT = re.compile(r"(invalid|unrecognized|unknown|illegal|no such) option|usage:", re.I)


def odd_text(generator: random.Random, shape: str, mark: str) -> str:
    """`dashed` is one word that looks like an option, `broken` has two lines, and `mixed` may be anything."""
    def some(pieces: list[str], count: int) -> str:
        return "".join(generator.sample(pieces, count))

    if shape == "dashed":
        return generator.choice(["-%", "--x"]) + mark + some(QUOTING, len(QUOTING)) + "z"
    if shape == "broken":
        return f"{mark} {some(QUOTING, 4)}z\nsecond{mark} {some(QUOTING, 2)}z"
    head, tail = (some(ENDS, generator.randrange(2)) for _ in range(2))
    return head + some(OTHERS, generator.randrange(2)) + mark + some(QUOTING + OTHERS, 3) + tail


def odd_names(count: int) -> list[str]:
    generator = random.Random(SEED)
    return sorted({odd_text(generator, SHAPES[n % len(SHAPES)], str(n)) for n in range(count)} | {"-", "end\n"})


@dataclass(frozen=True)
class Use:
    """How one parameter gets its text. In any string, <odd> is the text and <own> a plain name for this task alone."""

    form: Any = None  # the value, if not the text itself, or a list or mapping of it
    beside: dict = field(default_factory=dict)  # other arguments that change; None removes one
    setup: str = ""  # shell that makes what the text names, with $odd and $own. The task must then find it.
    leaves_trace: bool = True  # False for text that only selects, or has no effect here
    lines: bool = False  # whether it is content, which may have several lines
    tidy: Callable[[str], str] | None = None  # in place of the recipe's
    positional: bool = False  # the program knows it by its place, so a dash means nothing
    without: str = ""  # characters that are the parameter's own syntax
    slow: bool = False  # as for a recipe
    exempt: str = ""  # why it gets no text


class Recipe:
    """`uses` are for the parameters that need more than Use(). A key may name several.

    `setup` is shell that each task needs. `only` limits a further recipe of a module to those parameters.
    `tidy` removes from text and trace what the format adds or ignores. `worked` judges a result further.
    A module that `repeats` changes something each time, one that `reports` may show the text in its result alone,
    one that `fails` does so in its plain task too, and a `slow` one gets a single text for each parameter.
    """

    def __init__(self, module: str, arguments: dict, uses: dict[str, Use] | None = None, *, setup: str = "",
                 only: str = "", tidy: Callable[[str], str] = str, worked: Callable[[dict], Any] = bool,
                 repeats: bool = False, reports: bool = False, fails: bool = False, slow: bool = False):
        self.module, self.arguments, self.setup, self.only = module, arguments, setup, only.split()
        self.tidy, self.worked, self.repeats, self.reports, self.slow = tidy, worked, repeats, reports, slow
        self.fails = fails
        self.uses = {name: use for names, use in (uses or {}).items() for name in names.split()}


@functools.cache
def text_parameters() -> dict[str, dict[str, Any]]:
    """For each module, the path of each parameter that takes free text, and the plainest value that holds <odd>."""
    def forms(parameter: dict) -> Iterator[tuple[str, Any]]:
        name, kind = parameter["name"], parameter["type"]
        found = [(f"{name}.{path}", {option["name"]: form})
                 for option in parameter["options"] for path, form in forms(option)]
        if not parameter["options"] and not parameter["choices"] and not re.search("bool|int|float", kind):
            found = [(name, {"<own>": "<odd>"} if "dict" in kind else "<odd>")]
        yield from ((path, [form] if kind.startswith("list") else form) for path, form in found)

    entries = json.loads(subprocess.run([PROV, "doc", "--json"], stdout=subprocess.PIPE, check=True).stdout)
    return {entry["name"]: dict(itertools.chain(*map(forms, entry["parameters"])))
            for entry in entries if entry["kind"] == "module"}


def _laid_over(base: Any, form: Any) -> Any:
    if isinstance(base, dict) and isinstance(form, dict):
        return base | form
    if isinstance(base, list) and isinstance(form, list) and base:
        return [_laid_over(base[0], form[0]), *form[1:]]
    return form


def _yaml(value: Any, words: dict[str, str]) -> str:
    """On one line, with each <word> filled in, and no string a template."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_yaml(key, words)}: {_yaml(item, words)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(_yaml(item, words) for item in value) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    text = re.sub(r"<(\w+)>", lambda match: words[match[1]], value)
    return "!unsafe " * ("{" in text) + json.dumps(text, ensure_ascii=False)


@dataclass
class Case:
    """Without a parameter, it is the recipe's own task."""

    recipe: Recipe
    number: int
    parameter: str = ""
    use: Use = Use()
    text: str = ""
    line: int = 0  # of the parameter in the playbook

    @property
    def mark(self) -> str:
        return f"q{self.number}q"

    @property
    def looks_like_option(self) -> bool:
        return self.text.startswith("-") and not self.use.positional

    @property
    def setup(self) -> str:
        steps = "\n".join(filter(None, [self.recipe.setup, self.use.setup]))
        return steps and f"own=own{self.number} odd={shlex.quote('./' + self.text)}\n{steps}\n"

    def add_tasks(self, lines: list[str], words: dict[str, str]) -> None:
        words = words | {"odd": self.text, "own": f"own{self.number}"}
        arguments, top = self.recipe.arguments | self.use.beside, self.parameter.partition(".")[0]
        if top:
            arguments[top] = _laid_over(arguments.get(top), self.use.form) if top != self.parameter else self.use.form
        for keyword in ["register: first"] + ["when: first is not failed"] * (not self.recipe.repeats):
            lines += [f"  - name: {self.mark}", f"    {keyword}", f"    {self.recipe.module}:"]
            for name, value in arguments.items():
                if value is not None:
                    lines.append(f"      {name}: {_yaml(value, words)}")
                    self.line = len(lines) if name == top and not self.line else self.line

    def is_in(self, trace: str) -> bool:
        """A parameter that is one line drops the breaks that YAML leaves at its ends. A path does not."""
        tidy = self.use.tidy or self.recipe.tidy
        text = self.text if self.parameter.endswith(("path", "dest")) else self.text.strip("\r\n")
        return text in trace or tidy(text) in tidy(trace)

    def is_quoted_by(self, message: str) -> bool:
        return self.is_in(message) or json.dumps(self.text) in message

    def is_named_by(self, error: dict) -> bool:
        name = self.parameter.rpartition(".")[2]
        if isinstance(self.use.form, dict) and "<own>" in self.use.form:
            name += f"|own{self.number}"
        return error["line"] == self.line or bool(re.search(rf"\b({name})\b", error["message"], re.I))

    def misread_as_option(self, command: list[str]) -> bool:
        """An option's value may start with a dash. A flag looks the same here, but then the program complains."""
        start = self.text.partition(self.mark)[0] + self.mark
        options = itertools.takewhile(lambda word: word != "--", command)
        return self.looks_like_option and any(word.startswith(start) and not before.startswith("-")
                                              for before, word in itertools.pairwise(options))

    def faults(self, traces: Traces, first: dict, second: dict | None) -> Iterator[str]:
        error, found = first["error"], traces.of(self.mark)
        if first["status"] == "unreachable" or (error and not self.parameter and not self.recipe.fails):
            yield f"the task does not work: {error or first['result']}"
            return
        if not error and not self.recipe.worked(first["result"]) and (self.use.setup or not self.parameter):
            yield f"the result is wrong: {first['result']}"
        if not error and second and second["status"] not in ("ok", "skipped"):
            yield f"the second time it was {second['status']}: {second['error'] or ''}"
        if not self.parameter:
            return
        for kind, places in found.items():
            if not any(map(self.is_in, places)):
                yield f"it arrived changed, in {kind}: {_around(self.mark, places[0])!r}"
        for command in filter(self.misread_as_option, traces.commands(self.mark)):
            yield f"it was an option: {command}"
        if not self.use.lines and any(f"\nsecond{self.mark}" in content for content in found.get("content", [])):
            yield "it began a new line of a file"
        if error:
            yield from self.faults_of_refusal(error, bool(found))
        elif not found and self.use.leaves_trace and not self.use.setup:
            if not (self.recipe.reports and any(map(self.is_in, Traces.strings_in(first["result"])))):
                yield "it was accepted, but did not arrive"

    def faults_of_refusal(self, error: dict, arrived: bool) -> Iterator[str]:
        message = error["message"]
        if self.looks_like_option and OPTION_COMPLAINT.search(message):
            yield f"it was an option: {message!r}"
        elif re.search(r"sh: .*syntax error", message, re.I):
            yield f"a shell read it: {message!r}"
        elif WRONG_RECIPE.search(message) and f"own{self.number}" not in message:
            yield f"the recipe never gets as far as the text: {message!r}"
        elif not self.is_named_by(error) and (self.use.setup or not (arrived or self.is_quoted_by(message))):
            yield f"the refusal does not name the parameter: {message!r}"


def _around(mark: str, trace: str) -> str:
    return trace[max(0, trace.find(mark) - 30):trace.find(mark) + 90]


def _cases(recipes: Iterable[Recipe], shapes: Iterable[str]) -> Iterator[Case]:
    for recipe in recipes:
        chosen = {name: form for name, form in text_parameters()[recipe.module].items()
                  if name in (recipe.only or [name]) and re.search(ONLY, f"{recipe.module}.{name}")}
        if chosen:
            yield Case(recipe, next(NUMBERS))
        for name, form in chosen.items():
            use = recipe.uses.get(name, Use())
            if use.exempt:
                continue
            generator = random.Random(f"{SEED} {recipe.module} {name} {recipe.only}")
            for shape in [SHAPES[(int(SEED) - 1) % len(SHAPES)]] if recipe.slow or use.slow else shapes:
                case = Case(recipe, next(NUMBERS), name, replace(use, form=use.form or form))
                text = odd_text(generator, shape, case.mark)
                yield replace(case, text="".join(each for each in text if each not in use.without))


def try_recipes(project: Project, site: Site, recipes: Iterable[Recipe], *, shapes: Iterable[str] = SHAPES,
                words: dict[str, str] | None = None, servers: Iterable = ()) -> None:
    """`words` fill further <word>s of the recipes. `servers` are the FakeApis that they talk to."""
    cases = list(_cases(recipes, shapes))
    lines = ["- hosts: all", "  gather_facts: false", "  ignore_errors: true", "  timeout: 60", "  tasks:"]
    for case in cases:
        case.add_tasks(lines, words or {})
    project.write("site.yml", "\n".join(lines) + "\n")
    site.prepare("".join(case.setup for case in cases))

    outcomes: dict[str, list[dict]] = {}
    for result in project.play("--output", "json", "--show-secrets", inventory=site.inventory, status=0).results:
        outcomes.setdefault(result["task"], []).append(result)
    traces = site.traces(servers)

    faults = [f"text was run, after {command}" for command in traces.before_canary()]
    for case in cases:
        first, second, *_ = *outcomes[case.mark], None
        faults += [f"{case.recipe.module}.{case.parameter} = {case.text!r}: {fault}"
                   for fault in case.faults(traces, first, second)]
    assert not faults, f"with ODD_SEED={SEED}\n" + "\n".join(faults)
