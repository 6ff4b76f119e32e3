"""`save_model` and `load_model`."""

import hashlib
import json
import os
import uuid
from pathlib import Path
from typing import Any

from linmod.api import AnovaModel, FixedEffectsModel, GeneralizedLinearModel, LinearModel
from linmod.data import Variables
from linmod.errors import LinmodError
from linmod.models import Absorbed, Fit, Generalized, any_model
from linmod.storage.documents import read_model, write_model
from linmod.storage.encoding import Json
from linmod.storage.specifications import MissingFunction

FORMAT, FORMAT_VERSION = "linmod model", 1


def save_model(fit: Fit, path: str | os.PathLike[str]) -> None:
    """Write a fit to a JSON file that holds no rows and no code, in place of R's ``saveRDS``.

    Every later release of linmod can load it. The file is replaced whole or not at all.

    Parameters
    ----------
    fit : fit
        From `lm`, `glm`, `feols`, or `aov` without ``Error()``.
    path : str or path

    Examples
    --------
    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "cars.json")
    >>> save_model(lm("dist ~ poly(speed, 2)", cars), path)
    >>> path.stat().st_size < 3000
    True
    """
    model = write_model(any_model(fit))
    document = {"format": FORMAT, "version": FORMAT_VERSION, "sha256": _checksum(model)}
    text = json.dumps(document | {"model": model}, allow_nan=False)
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("x", encoding="ascii") as file:
            file.write(text + "\n")
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def load_model(path: str | os.PathLike[str], *, env: Variables | None = None) -> Any:
    """Read a fit that `save_model` wrote, in place of R's ``readRDS``.

    It gives the summary, predictions, intervals and tests of the fit that was saved. Whatever
    needs the rows, such as the residuals, is an error that says so.

    Parameters
    ----------
    path : str or path
    env : mapping, optional
        Your own functions that the formula calls, by name.

    Returns
    -------
    fit
        Of the class that was saved.

    Raises
    ------
    LinmodError
        If the file is damaged, is not a saved model, or needs a later release.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "cars.json")
    >>> save_model(lm("dist ~ speed", cars), path)
    >>> load_model(path).predict({"speed": [21]}).round(2).tolist()
    [65.0]
    """
    document = _read_document(path)
    try:
        if _checksum(document["model"]) != document["sha256"]:
            raise ValueError("its contents do not match its checksum")
        model = read_model(document["model"], env or {})
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        if isinstance(error, MissingFunction):
            raise
        raise LinmodError(f"{path} is damaged or was edited: {error}. Save it again.") from None
    if model.spec.function == "aov":
        return AnovaModel(model)
    if isinstance(model, Absorbed):
        return FixedEffectsModel(model)
    return (GeneralizedLinearModel if isinstance(model, Generalized) else LinearModel)(model)


def _read_document(path: str | os.PathLike[str]) -> Json:
    """Only a file that starts as a JSON object is read whole."""
    with Path(path).open("rb") as file:
        head = file.read(4096)
        is_object = head.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{")
        content = head + file.read() if is_object else b""
    try:
        document = json.loads(content)
    except ValueError, RecursionError:
        if FORMAT.encode() in head:
            raise LinmodError(f"{path} is damaged: it is cut short, or not valid JSON.") from None
        document = {}
    if document.get("format") != FORMAT:
        raise LinmodError(f"{path} is not a model that linmod's save_model wrote.")
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise LinmodError(f"{path} is damaged: it has no format version.")
    if version > FORMAT_VERSION:
        raise LinmodError(
            f"{path} has format version {version}, and this linmod reads up to version "
            f"{FORMAT_VERSION}. Upgrade linmod."
        )
    return document


def _checksum(model: Json) -> str:
    """It does not depend on blanks or the order of keys, so a file may be reformatted."""
    text = json.dumps(model, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()
