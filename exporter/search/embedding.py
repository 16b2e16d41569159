"""The model that turns text into vectors. Fetching it is the only network request that convexport makes."""

import json
import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from exporter.errors import ConvexportError
from exporter.settings import load_settings

# Both libraries report to their makers unless told before they load.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
try:
    import onnxruntime
    from tokenizers import Tokenizer, Truncation
except ImportError:
    raise ConvexportError(
        "search by meaning needs the extra `semantic`: install convexport[semantic], or use --match best."
    ) from None

Vectors = NDArray[np.float32]

_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER, _POOLING = "tokenizer.json", "1_Pooling/config.json"
_TOKENS = 128
_ADVICE = (
    f"Name a model on the Hugging Face hub, or a folder with {_TOKENIZER} and model.onnx, "
    "in CONVEXPORT_MODEL or the setting search.model."
)


class Model:
    def __init__(self, folder: Path, graph: str) -> None:
        self.identity = f"{folder / graph} {(folder / graph).stat().st_size}"
        pooling = json.loads((folder / _POOLING).read_bytes()) if (folder / _POOLING).exists() else {}
        self._by_first_token = bool(pooling.get("pooling_mode_cls_token"))
        self._tokenizer = Tokenizer.from_file(folder / _TOKENIZER).compile()
        self._session = onnxruntime.InferenceSession(folder / graph, providers=["CPUExecutionProvider"])
        self._inputs = [one.name for one in self._session.get_inputs()]

    def vector(self, text: str) -> Vectors:
        """Of length 1. Texts go one by one: in a quantized model, each would depend on the others of its batch."""
        ids = np.array([self._tokenizer.encode(text, padding=None, truncation=Truncation(max_length=_TOKENS)).ids])
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {name: given[name].astype(np.int64) for name in self._inputs})[0][0]
        tokens = np.atleast_2d(tokens)  # some graphs do the pooling themselves
        vector: Vectors = tokens[0] if self._by_first_token else tokens.mean(axis=0)
        return vector / (np.linalg.norm(vector) or 1)


def chosen_model(root: Path, say: Callable[[str], None] | None) -> Model:
    """A model that is not at hand is downloaded only if that can be told with `say`."""
    named = os.environ.get("CONVEXPORT_MODEL")
    name = named or load_settings(root).search.model
    folder = (Path.cwd() if named else root) / os.path.expanduser(name)
    if not folder.is_dir():
        if name.startswith((".", "~")) or os.path.isabs(name):
            raise ConvexportError(f"there is no model at {folder}. {_ADVICE}")
        found = _downloaded(name) or (_download(name, say) if say else None)
        if not found:
            raise ConvexportError(f"the model {name} has not been downloaded.")
        folder = found
    return _load(folder.resolve())


@lru_cache(1)
def _load(folder: Path) -> Model:
    graph = next((name for name in _GRAPHS if (folder / name).is_file()), None)
    if graph is None or not (folder / _TOKENIZER).is_file():
        raise ConvexportError(f"{folder} holds no ONNX model with its tokenizer. {_ADVICE}")
    try:
        model = Model(folder, graph)
        model.vector("trial")
    except Exception as error:  # onnxruntime's own have no common class
        raise ConvexportError(f"the model in {folder} does not run ({error}). {_ADVICE}") from None
    return model


def _downloaded(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        tokenizer = try_to_load_from_cache(name, _TOKENIZER)
    except ValueError:
        raise ConvexportError(f"{name!r} is neither a folder nor the name of a model. {_ADVICE}") from None
    if isinstance(tokenizer, str) and any((Path(tokenizer).parent / graph).is_file() for graph in _GRAPHS):
        return Path(tokenizer).parent
    return None


def _download(name: str, say: Callable[[str], None]) -> Path:
    from huggingface_hub import constants, hf_hub_download, list_repo_files

    say(
        f"Downloading the model {name} from {constants.ENDPOINT} to {constants.HF_HUB_CACHE}. Nothing of yours is sent."
    )
    try:
        offered = list_repo_files(name, token=False)
        graph = next((graph for graph in _GRAPHS if graph in offered), None)
        if graph is None:
            raise FileNotFoundError("it has no ONNX file")
        if _POOLING in offered:
            hf_hub_download(name, _POOLING, token=False)
        hf_hub_download(name, graph, token=False)
        return Path(hf_hub_download(name, _TOKENIZER, token=False)).parent  # last, as the sign that all is there
    except Exception as error:  # those of the hub and of its HTTP client
        cause = " ".join(str(error).split())[:200]
        raise ConvexportError(f"the model {name} could not be downloaded ({cause}). {_ADVICE}") from None
