"""Gene regulatory networks from expression data.

Functions are the program's commands, and their arguments its options. Data is AnnData, a data frame or a matrix, dense
or sparse, with samples in rows; or a result of prepare. Where the program takes a file, give its contents: a list of
genes, or a data frame of edges or of metadata.

    edges = grapnel.infer(adata, top_variable=2000, regulators=tfs).edges
"""
from __future__ import annotations

import inspect
from typing import Any, Callable, TypeVar, overload

import pandas as pd

from . import _inputs
from ._library import GrapnelError, GrapnelWarning, InputError, NotConvergedWarning, describe, in_python, run
from ._result import Result, load

__all__ = ["GrapnelError", "GrapnelWarning", "InputError", "NotConvergedWarning", "Result", "activity", "compare",
           "infer", "load", "mim", "prepare", "query", "sample", "simulate", "validate"]

Function = TypeVar("Function", bound=Callable[..., Any])
SETTINGS: dict[str, dict[str, dict[str, str]]] = {}
WITH_DATA = {"layer": "the layer of AnnData to take, or raw",
             "genes_in": "rows, if a data frame or a matrix has its genes there"}


def command(function: Function) -> Function:
    """Completes a function's signature and help from the library's table of options."""
    rows = SETTINGS[function.__name__] = describe(function.__name__)
    own = [part for part in inspect.signature(function).parameters.values() if part.kind != part.VAR_KEYWORD]
    helps = {**(WITH_DATA if own and own[0].name == "data" else {}), "quiet": "print no notes and no progress"}
    for name, row in rows.items():
        preset = row["preset"] or (row["words"].split("|")[0] if row["kind"] == "choice" else "")
        helps[name] = (in_python(row["help"]) + (f" [{row['words']}]" if row["words"] else "")
                       + (f" (default: {preset})" if preset else ""))
    added = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in helps
             if name not in {part.name for part in own}]
    setattr(function, "__signature__", inspect.Signature([*own, *added]))
    function.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), "",
                                  *(f"{name}: {text}" for name, text in helps.items())])
    return function


def _call(name: str, inputs: _inputs.Inputs, arguments: dict[str, Any]) -> Result:
    settings, rows = dict(arguments), SETTINGS[name]
    quiet = bool(settings.pop("quiet", False))
    for key in [key for key in settings if key in rows and rows[key]["kind"] == "input"]:
        value = settings.pop(key)
        inputs = inputs if value is None else {**inputs, **_inputs.side_input(rows[key]["name"], value)}
    return Result(name, run(name, inputs, settings, quiet))


def _data(name: str, data: Any, settings: dict[str, Any]) -> _inputs.Inputs:
    """Takes its own arguments out of the settings. The sample table is left behind unless a setting may name it."""
    rows = SETTINGS[name]
    with_tables = name == "prepare" or any(rows[key]["kind"] == "text" for key in settings if key in rows)
    return _inputs.expression(data, settings.pop("layer", None), settings.pop("genes_in", None), with_tables)


def _each_level(name: str, inputs: _inputs.Inputs, as_matrix: bool,
                settings: dict[str, Any]) -> Result | dict[str, Result]:
    inputs = {**inputs, "as_matrix": _inputs.PRESENT} if as_matrix else inputs
    found = _call(name, inputs, settings)
    if settings.get("by") is None:
        return found
    return {level: _call(name, {**inputs, "level": _inputs.names(level)}, settings) for level in found.arrays["levels"]}


@command
def prepare(data: Any, **settings: Any) -> Result:
    """Filters and transforms the data once, for several calls. `.expression` shows it."""
    return _call("prepare", _data("prepare", data, settings), settings)


@command
def mim(data: Any, **settings: Any) -> Result:
    """The mutual information of every pair of genes, as `.matrix()`. infer takes the result as `mim`."""
    return _call("mim", _data("mim", data, settings), settings)


@overload
def infer(data: Any = None, *, by: None = None, as_matrix: bool = False, **settings: Any) -> Result: ...
@overload
def infer(data: Any, *, by: str, as_matrix: bool = False, **settings: Any) -> dict[str, Result]: ...


@command
def infer(data: Any = None, *, by: str | None = None, as_matrix: bool = False,
          **settings: Any) -> Result | dict[str, Result]:
    """A network, as `.edges`; with as_matrix, all of it as `.matrix()`. With `by`, a result for each level."""
    if (data is None) == (settings.get("mim") is None):
        raise InputError("give either data or mim")
    settings["by"] = by
    return _each_level("infer", {} if data is None else _data("infer", data, settings), as_matrix, settings)


@overload
def sample(data: Any, *, by: None = None, as_matrix: bool = False, **settings: Any) -> Result: ...
@overload
def sample(data: Any, *, by: str, as_matrix: bool = False, **settings: Any) -> dict[str, Result]: ...


@command
def sample(data: Any, *, by: str | None = None, as_matrix: bool = False, **settings: Any) -> Result | dict[str, Result]:
    """Each edge's posterior probability over Bayesian networks, as `.edges`. The data may be category labels."""
    settings["by"] = by
    return _each_level("sample", _data("sample", data, settings), as_matrix, settings)


@command
def compare(data: Any, by: str, **settings: Any) -> Result:
    """The edges that differ between groups, as `.edges`. `.table("rewiring")` ranks the regulators."""
    settings["by"] = by
    return _call("compare", _data("compare", data, settings), settings)


@command
def activity(data: Any, network: Any, *, obsm: str | None = None, **settings: Any) -> Result:
    """Each regulator's activity in each sample, as `.activity`, and in data.obsm under the key `obsm`."""
    if obsm is not None and not hasattr(data, "obsm"):
        raise InputError("obsm has no effect: only AnnData has it")
    found = _call("activity", _data("activity", data, settings), {**settings, "network": network})
    if obsm is not None:
        data.obsm[obsm] = found.activity if len(found.samples) == data.n_obs else found.activity.reindex(data.obs_names)
    return found


@command
def query(posterior: Result, question: str, **settings: Any) -> Result:
    """Asks a result of sample for its "ancestors", "blanket", "effects" or one "network", as `.edges`."""
    if not isinstance(posterior, Result) or posterior.command != "sample":
        raise InputError("a query needs a result of sample")
    return _call("query", {**posterior.arrays, "question": _inputs.names(question)}, settings)


@command
def validate(network: Any, truth: Any, **settings: Any) -> Any:
    """A series of AUPR, AUROC and other measures against the true edges; with `steps`, the confusion table."""
    found = _call("validate", _inputs.edges("network", network), {**settings, "truth": truth})
    return found.table("confusion") if "confusion/tp" in found.arrays else pd.Series(found.table("measures").iloc[0])


@command
def simulate(**settings: Any) -> Result:
    """Data from a known network: `.expression`, `.truth`, `.regulators`, and `.metadata` if samples have labels."""
    return _call("simulate", {}, settings)
