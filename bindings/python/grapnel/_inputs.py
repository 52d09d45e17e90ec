"""Users' objects as the library's named arrays. Cells are lent, not copied, wherever their type allows."""
from __future__ import annotations

from typing import Any, Iterable, Mapping

import numpy as np
import pandas as pd

from ._library import InputError
from ._result import Result

Inputs = dict[str, Any]
PRESENT = np.ones(1, np.int8)


def column(values: Any) -> Any:
    """Numbers as an array; labels, which include categories and truth values, as they are."""
    if not pd.api.types.is_numeric_dtype(values.dtype) or pd.api.types.is_bool_dtype(values.dtype):
        return values
    return values.to_numpy() if isinstance(values.dtype, np.dtype) else values.to_numpy(float, na_value=np.nan)


def table(name: str, frame: Any) -> Inputs:
    return {f"{name}/{heading}": column(values) for heading, values in frame.items()}


def names(values: Iterable[Any]) -> Any:
    if isinstance(values, pd.DataFrame):
        values = values.iloc[:, 0]
    return np.array([values] if isinstance(values, str) else list(values), dtype=object)


def edges(name: str, network: Any) -> Inputs:
    if isinstance(network, Result):
        network = network.edges
    elif isinstance(network, Mapping) and "source" not in network:
        network = [(source, target) for source, targets in network.items() for target in targets]
    frame = pd.DataFrame(network)
    if frame.shape[1] < 2:
        raise InputError(f"{name} needs the columns source and target")
    return table(name, frame.astype({heading: float for heading in frame.select_dtypes(bool)}))


def matrix(values: Any, by_sample: bool) -> Inputs:
    """`by_sample` tells whether its rows are the samples."""
    if hasattr(values, "to_memory"):
        values = values.to_memory()
    is_sparse = hasattr(values, "tocsr")
    values = values if is_sparse else np.asarray(values)
    if len(values.shape) != 2:
        raise InputError("the data must be AnnData, a data frame, or a matrix with samples in rows")
    inputs: Inputs = {"shape": np.array(values.shape[::-1] if by_sample else values.shape)}
    if is_sparse:
        by_columns = values.format == "csc"
        values = values if by_columns else values.tocsr()
        inputs.update(values=values.data, starts=values.indptr, places=values.indices)
    else:
        by_columns = values.flags.f_contiguous and not values.flags.c_contiguous
        inputs["values"] = values.T if by_columns else values
    return {**inputs, "by_sample": PRESENT} if by_sample != by_columns else inputs


def annotated(data: Any, layer: str | None, with_tables: bool) -> Inputs:
    if layer is not None and layer not in data.layers and (layer != "raw" or data.raw is None):
        raise InputError(f"there is no layer '{layer}'; there are: {', '.join(map(str, data.layers)) or 'none'}")
    source = data if layer is None or layer in data.layers else data.raw
    values = data.layers[layer] if layer is not None and source is data else source.X
    return {**matrix(values, True), "gene_names": source.var_names, "sample_names": data.obs_names,
            **table("gene_table", source.var), **(table("sample_table", data.obs) if with_tables else {})}


def framed(frame: Any, by_sample: bool) -> Inputs:
    """Columns of text beside columns of numbers describe the rows."""
    is_number = np.array([pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes], bool)
    labels = frame.iloc[:, :0]
    if is_number.any() and not is_number.all():
        labels, frame = frame.loc[:, ~is_number], frame.loc[:, is_number]
    is_plain = not is_number.any() or all(isinstance(kind, np.dtype) and kind != bool for kind in frame.dtypes)
    rows, columns = ("sample", "gene") if by_sample else ("gene", "sample")
    return {**matrix(frame.to_numpy() if is_plain else frame.to_numpy(float, na_value=np.nan), by_sample),
            f"{rows}_names": names(frame.index), f"{columns}_names": names(frame.columns),
            **table(f"{rows}_table", labels)}


def expression(data: Any, layer: str | None, genes_in: str | None, with_tables: bool) -> Inputs:
    is_annotated = hasattr(data, "obs_names")
    if layer is not None and not is_annotated:
        raise InputError("layer has no effect: only AnnData has layers")
    if genes_in not in (None, "columns") and (genes_in != "rows" or is_annotated or isinstance(data, Result)):
        raise InputError("genes_in must be columns, or for a data frame or a matrix, rows")
    if isinstance(data, Result):
        if data.command != "prepare":
            raise InputError(f"the data is a result of {data.command}, not of prepare")
        return dict(data.arrays)
    if is_annotated:
        return annotated(data, layer, with_tables)
    return (framed if isinstance(data, pd.DataFrame) else matrix)(data, genes_in != "rows")


def stored_mim(mim: Any) -> Inputs:
    if isinstance(mim, pd.DataFrame):
        return {"mim": mim.to_numpy(float), "gene_names": names(mim.columns)}
    if not isinstance(mim, Result) or "mim" not in mim.arrays:
        raise InputError("mim must be a result of mim, or a square data frame")
    arrays = mim.arrays
    return {"mim": arrays.get("mim_for_inference", arrays["mim"]), "mim_signs": arrays["sign"],
            "gene_names": arrays["gene_names"]}


def side_input(name: str, value: Any) -> Inputs:
    """What the program would read from the file that this option names."""
    if name == "mim":
        return stored_mim(value)
    if name in ("genes", "regulators"):
        return {name: names(value)}
    if name == "interventions":
        return table(name, pd.DataFrame(value))
    if name == "metadata":
        frame = pd.DataFrame(value)
        has_names = not isinstance(frame.index, pd.RangeIndex)
        return {**({"metadata/": names(frame.index)} if has_names else {}), **table(name, frame)}
    return edges(name, value)
