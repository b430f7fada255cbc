"""Embeddings from a pretrained sentence encoder, which a model names but does not hold."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

from stringkernel._typing import Matrix
from stringkernel.runtime.extras import require
from stringkernel.runtime.progress import progress
from stringkernel.text.inputs import Text

BATCH_TEXTS = 256  # between steps of the progress bar
MODEL_SUFFIXES = (".json", ".safetensors", ".bin", ".model", ".txt")  # settings, weights, tokens

# A model's own settings may ask for code or a pickle. These overrule them, in these releases.
SAFE_OPTIONS = {"use_safetensors": True, "weights_only": True, "allow_all_kernels": False}
MIN_VERSIONS = {"sentence_transformers": (6, 0), "transformers": (5, 20)}


@dataclass(frozen=True)
class Embedder:
    """A function from texts to vectors, or a sentence-transformers model at a fixed revision."""

    encoder: str | Callable[[list[Any]], Any]
    revision: str | None = None  # a commit on the hub, or the digest of a folder

    @classmethod
    def of(cls, encoder: Any) -> "Embedder":
        """Pin what the parameter ``encoder`` names."""
        if callable(encoder):
            return cls(getattr(encoder, "encode", encoder))
        if not (isinstance(encoder, str | Path) and encoder):
            raise ValueError(
                "encoder must be the name or folder of a sentence-transformers model, or a "
                f"function from texts to vectors; got {encoder!r:.60}"
            )
        _library()
        if (folder := Path(encoder).expanduser()).is_dir():
            return cls(str(folder.resolve()), _digest(folder))
        name = str(encoder) if "/" in str(encoder) else f"sentence-transformers/{encoder}"
        try:  # the cache keeps each file in a folder that is named for its commit
            config = require("huggingface_hub", "embed").hf_hub_download(name, "config.json")
        except Exception as error:  # the hub's errors have no common base
            raise _not_found(name, error) from error
        return cls(name, Path(config).parent.name)

    def __call__(self, texts: list[Text]) -> Matrix:
        """Return a vector for each text. Equal texts are embedded once."""
        if not all(isinstance(text, str) for text in texts):
            raise TypeError("an encoder needs strings, not bytes or lists of tokens")
        encode = self.encoder if callable(self.encoder) else _load(self.encoder, self.revision)
        # Texts of one size share a batch, so that little of it is padding.
        distinct, parts = sorted(dict.fromkeys(texts), key=len), []
        with progress("embedding", len(distinct)) as advance:
            for first in range(0, len(distinct), BATCH_TEXTS):
                batch = distinct[first : first + BATCH_TEXTS]
                parts.append(part := np.asarray(encode(batch), np.float32))
                if part.ndim != 2 or len(part) != len(batch) or not np.isfinite(part).all():
                    raise ValueError(
                        f"the encoder must give one finite vector for each text; for "
                        f"{len(batch)} texts it gave the shape {part.shape}, or NaN"
                    )
                advance(len(batch))
        places = {text: k for k, text in enumerate(distinct)}
        return np.concatenate(parts)[[places[text] for text in texts]]


def centred(vectors: Matrix, mean: Matrix) -> Matrix:
    """Return the vectors less their mean, scaled to length 1, so that products are cosines."""
    if vectors.shape[1:] != mean.shape:
        raise ValueError(f"the encoder gives {vectors.shape[1]} numbers; in training, {len(mean)}")
    return normalize(vectors - mean)


def _digest(folder: Path) -> str:
    if not any((folder / name).is_file() for name in ("modules.json", "config.json")):
        raise OSError(f"the encoder in {folder} is missing: it has no modules.json or config.json")
    digest = hashlib.sha256()
    for file in sorted(f for f in folder.rglob("*") if f.suffix in MODEL_SUFFIXES and f.is_file()):
        with file.open("rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()


def _not_found(name: str, error: Exception) -> OSError:
    reason = " ".join(str(error).split())[:200]
    return OSError(
        f"cannot load the encoder {name!r}, as a folder or from the Hugging Face hub ({reason})"
    )


def _library() -> Any:
    for name, needed in MIN_VERSIONS.items():
        version = require(name, "embed").__version__
        if tuple(map(int, version.split(".")[:2])) < needed:
            raise ImportError(
                f"{name} {version} is too old to load an encoder without running its code; run "
                f'`pip install "{name}>={needed[0]}.{needed[1]}"`'
            )
    return require("sentence_transformers", "embed")


@lru_cache(maxsize=2)
def _load(name: str, revision: str | None) -> Callable[[list[Any]], Any]:
    """Load weights alone: neither the model's own code nor a pickle."""
    library, folder = _library(), Path(name)
    # The library would prefer a folder to the hub's model of the same name, and ignore the pin.
    if (is_folder := folder.is_absolute() or folder.is_dir()) and _digest(folder) != revision:
        raise OSError(f"the encoder in {folder.absolute()} is not the one that was trained with")
    try:
        model = library.SentenceTransformer(
            name,
            revision=None if is_folder else revision,
            trust_remote_code=False,
            model_kwargs=dict(SAFE_OPTIONS),
        )
    except Exception as error:
        raise _not_found(name, error) from error
    # Its tokenizer refuses lone surrogates.
    return lambda texts: model.encode(
        [text.encode(errors="replace").decode() for text in texts], show_progress_bar=False
    )
