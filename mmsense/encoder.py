"""The forward pass of spaCy's small convolutional encoder, with its weights, in blocks that stay in the CPU cache."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import njit

_BLOCK = 512


@njit(cache=True, fastmath=True, nogil=True)
def _add_maxout(pieces: np.ndarray, bias: np.ndarray, gain: np.ndarray, shift: np.ndarray, out: np.ndarray) -> None:
    """Add to each row of `out` the layer-normalised maximum of its three pieces."""
    width = out.shape[1]
    best = np.empty(width, dtype=np.float32)
    b0, b1, b2 = bias[:width], bias[width : 2 * width], bias[2 * width :]
    for i in range(len(out)):
        p0, p1, p2, row = pieces[i, :width], pieces[i, width : 2 * width], pieces[i, 2 * width :], out[i]
        total = spread = np.float32(0)
        for j in range(width):
            best[j] = max(p0[j] + b0[j], p1[j] + b1[j], p2[j] + b2[j])
            total += best[j]
        mean = total / np.float32(width)
        for j in range(width):
            spread += (best[j] - mean) ** 2
        scale = np.float32(1 / np.sqrt(spread / width + 1e-8))
        for j in range(width):
            row[j] += (best[j] - mean) * scale * gain[j] + shift[j]


class Encoder:
    def __init__(self, tok2vec: Any) -> None:
        extract, _, lookups, *_ = tok2vec.get_ref("embed").layers
        self.columns = extract.attrs["columns"]
        self.lookup = lookups.layers[0]
        layers = list(tok2vec.walk(order="dfs_pre"))
        maxouts, norms = ([layer for layer in layers if layer.name == name] for name in ("maxout", "layernorm"))
        self.mix, *self.convolutions = (
            (
                np.ascontiguousarray(maxout.get_param("W").transpose(2, 1, 0)).reshape(maxout.get_dim("nI"), -1),
                maxout.get_param("b").T.ravel(),
                norm.get_param("G"),
                norm.get_param("b"),
            )
            for maxout, norm in zip(maxouts, norms, strict=True)
        )

    def __call__(self, docs: Sequence[Any]) -> list[np.ndarray]:
        features = np.concatenate([doc.to_array(self.columns) for doc in docs])
        # The first layer sees one token at a time, so it runs once for each distinct token.
        digests = features @ np.random.default_rng(0).integers(2**63, size=len(self.columns), dtype=np.uint64)
        _, first, where = np.unique(digests, return_index=True, return_inverse=True)
        weights, *rest = self.mix
        embedded = np.zeros((len(first), len(rest[-1])), dtype=np.float32)
        _add_maxout(self.lookup.predict(features[first]) @ weights, rest[0], rest[1], rest[2], embedded)

        pad = len(self.convolutions)  # as spaCy does: enough blank rows that no text sees the next
        lengths = np.array([len(doc) for doc in docs])
        starts = np.cumsum(lengths + pad) - lengths
        rows = np.zeros((starts[-1] + lengths[-1] + pad, embedded.shape[1]), dtype=np.float32)
        rows[np.arange(len(where)) + pad * np.repeat(np.arange(1, len(docs) + 1), lengths)] = embedded[where]
        encoded = np.empty_like(rows)
        for start in range(pad, len(rows) - pad, _BLOCK):
            block = rows[start - pad : start + _BLOCK + pad].copy()
            for weights, bias, gain, shift in self.convolutions:  # each uses up one row at either end
                windows = np.concatenate([block[:-2], block[1:-1], block[2:]], axis=1)
                block = block[1:-1]
                _add_maxout(windows @ weights, bias, gain, shift, block)
            encoded[start : start + len(block)] = block
        return [encoded[start : start + length] for start, length in zip(starts, lengths, strict=True)]
