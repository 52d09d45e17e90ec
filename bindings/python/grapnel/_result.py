"""What every command returns."""
from __future__ import annotations

import gzip
import os
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from ._library import GENE, TYPES, InputError, Outcome, run

NOT_BESIDE = ("network", "mim", "mim_for_inference")


class Result:
    """A command's arrays, under the names that its .h5 result gives them, and data frames of them.

    `record` holds what the job chose or found, and `notes` and `warnings` what it said.
    """

    def __init__(self, command: str, outcome: Outcome) -> None:
        self.command = command
        self.arrays, self.record = outcome.arrays, outcome.record
        self.notes, self.warnings = outcome.notes, outcome.warnings

    @property
    def genes(self) -> Any:
        return pd.Index(self.arrays["gene_names"])

    @property
    def samples(self) -> Any:
        return pd.Index(self.arrays["sample_names"])

    @property
    def regulators(self) -> Any:
        if "regulators" in self.arrays:
            return pd.Index(self._named(self.arrays["regulators"]))
        return self.genes[self.arrays["is_regulator"] != 0] if "is_regulator" in self.arrays else self.genes

    def _named(self, values: Any) -> Any:
        return self.arrays["gene_names"][values] if values.dtype == TYPES[GENE] else values

    def table(self, group: str) -> Any:
        """The one-dimensional arrays GROUP/NAME as the columns of a data frame."""
        columns = {name.split("/", 1)[1]: self._named(values) for name, values in self.arrays.items()
                   if name.startswith(group + "/") and values.ndim == 1}
        if not columns:
            raise AttributeError(f"this result of {self.command} has no {group}")
        return pd.DataFrame(columns)

    @cached_property
    def edges(self) -> Any:
        """The ranked edge list. Of a matrix, it holds the best million; `best` takes any number."""
        return self.best() if "network" in self.arrays or "mim" in self.arrays else self.table("edges")

    def best(self, top: int | str | None = None) -> Any:
        """The best edges of a result that is a matrix, or "all"."""
        scores = self.arrays["network" if "network" in self.arrays else "mim"]
        inputs = {f"beside/{name}": values for name, values in self.arrays.items()
                  if values.shape == scores.shape and "/" not in name and name not in NOT_BESIDE}
        inputs.update({name: self.arrays[name] for name in ("gene_names", "is_regulator") if name in self.arrays})
        if self.record.get("directed"):
            inputs["directed"] = np.ones(1)
        frame = Result(self.command, run("edges", {**inputs, "network": scores}, {"top": top})).table("edges")
        return frame.astype({"sign": np.int8}) if "sign" in frame else frame

    def matrix(self, name: str | None = None) -> Any:
        """A regulators-by-genes matrix: the scores, or one such as "sign"."""
        name = name or ("mim" if "mim" in self.arrays else "network")
        if name not in self.arrays:
            raise InputError(f"this result has no matrix '{name}'; infer and sample give them with as_matrix=True")
        return pd.DataFrame(self.arrays[name], self.regulators, self.genes)

    @property
    def expression(self) -> Any:
        """Samples by genes, from prepare or simulate. Depth and covariates are taken out, so it is dense."""
        arrays = self.arrays
        if "expression" not in arrays:
            arrays = run("prepare", {**arrays, "as_matrix": np.ones(1)}, {"transform": "none"}).arrays
        return pd.DataFrame(arrays["expression"].T, self.samples, self.genes)

    @property
    def metadata(self) -> Any:
        """The sample table, from prepare or simulate."""
        return self.table("sample_table").set_index(self.samples)

    @property
    def truth(self) -> Any:
        """The edges of a simulation."""
        return self.table("edges")

    @property
    def activity(self) -> Any:
        """Samples by regulators."""
        return pd.DataFrame(self.arrays["activity"].T, self.samples, self.regulators)

    @property
    def markers(self) -> Any:
        """The regulators that set each group apart, from activity with `by`."""
        return self.table("markers")

    def to_networkx(self, top: int | None = None) -> Any:
        """The best edges, with their columns as attributes. In a DiGraph, one without direction runs both ways."""
        import networkx
        edges = self.edges.iloc[:top]
        has_direction = edges.get("directed", pd.Series(1, edges.index)) != 0
        if has_direction.any():
            edges = pd.concat([edges, edges[~has_direction].rename(columns={"source": "target", "target": "source"})])
        return networkx.from_pandas_edgelist(edges, edge_attr=True,
                                             create_using=networkx.DiGraph if has_direction.any() else networkx.Graph)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the edge list, as .tsv or .csv and perhaps .gz, for the program's report, plot and export."""
        ending = os.fspath(path).lower().removesuffix(".gz")
        if ending.endswith((".h5", ".hdf5")):
            raise InputError("save writes an edge list, such as a .tsv or .csv")
        commas = {"commas": np.ones(1)} if ending.endswith(".csv") else {}
        columns = {f"table/{name}": values.to_numpy() for name, values in self.edges.items()}
        text = run("text", {**columns, **commas}, {}).arrays["text"]
        opener: Any = open if ending == os.fspath(path).lower() else partial(gzip.open, compresslevel=1)
        with opener(path, "wb") as out:
            out.write(text.data)

    def __repr__(self) -> str:
        sizes = [f"{len(self.arrays[f'{axis}_names']):,} {axis}s" for axis in ("gene", "sample")
                 if len(self.arrays.get(f"{axis}_names", ()))]
        chosen = [f"{key} {self.record[key]}" for key in ("method", "estimator", "transform") if key in self.record]
        lines = [f"grapnel {self.command}: " + ", ".join(sizes + chosen)]
        if "edges/source" in self.arrays and "network" not in self.arrays:
            lines += [f"{len(self.edges):,} edges, of which the first:", self.edges.head().to_string()]
        else:
            lines += ["arrays: " + ", ".join(self.arrays)]
        return "\n".join(lines + [f"warning: {text}" for text in self.warnings])


def load(path: str | os.PathLike[str]) -> Result:
    """Reads a .h5 result of the program. It needs h5py."""
    import h5py
    found = Outcome()

    def take(name: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset):
            is_text = h5py.check_string_dtype(item.dtype)
            found.arrays[name] = np.asarray(item.asstr(errors="replace")[()] if is_text else item[()])

    with h5py.File(path, "r") as stored:
        if stored.attrs.get("format_version") != 1 or stored.attrs.get("command") == "prepare":
            raise InputError(f"{os.fspath(path)} is not a network, a matrix or an activity that this grapnel can read")
        found.record = dict(stored.attrs)
        stored.visititems(take)
    arrays = found.arrays
    found.notes, found.warnings = list(arrays.pop("notes", [])), list(arrays.pop("warnings", []))
    arrays.update({f"{axis}_names": arrays.pop(f"{axis}s") for axis in ("gene", "sample") if f"{axis}s" in arrays})
    if "regulators" in arrays and "activity" not in arrays:
        arrays["is_regulator"] = pd.Index(arrays["gene_names"]).isin(arrays.pop("regulators"))
    return Result(found.record["command"], found)
