"""A small transformer to measure against: all-MiniLM-L6-v2 (Reimers and Gurevych, Apache-2.0) on ONNX Runtime."""

from collections.abc import Sequence

import numpy as np

from mmsense.errors import Unavailable
from mmsense.methods.base import Method
from mmsense.usage import Usage
from mmsense.vectors import unit

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
MAX_PIECES = 256  # the model's own limit; a longer usage is cut to the words around its target
_WINDOW = 80
_BATCH_PIECES = 1024  # small batches stay in the processor's cache


class MiniLM(Method):
    """A usage is its whole sentence: the mean of the last layer over word pieces, whichever word is the target."""

    uses = ("text",)

    def __init__(self, threads: int = 0) -> None:
        """With `threads=0`, ONNX Runtime uses every core."""
        try:
            import onnxruntime
            from huggingface_hub import hf_hub_download
            from tokenizers import Tokenizer
        except ImportError as error:
            raise Unavailable("MiniLM needs an extra: pip install onnxruntime tokenizers huggingface_hub") from error
        try:
            pieces, weights = (hf_hub_download(REPOSITORY, name) for name in ("tokenizer.json", "onnx/model.onnx"))
        except Exception as error:  # the hub's failures share no base class
            raise Unavailable(f"{REPOSITORY} could not be fetched from Hugging Face. Try again online.") from error
        self.tokenizer = Tokenizer.from_file(pieces)
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_PIECES)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])

    def embed(self, usages: Sequence[Usage]) -> np.ndarray:
        return self.encode([" ".join(u.tokens[max(0, (u.index or 0) - _WINDOW) :]) for u in usages])

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """One unit vector a text. Texts of one length are batched together, so nothing is padded."""
        pieces = [encoding.ids for encoding in self.tokenizer.encode_batch(list(texts))]
        lengths = np.array([len(ids) for ids in pieces])
        embedded = np.empty((len(texts), self.session.get_outputs()[0].shape[-1]), dtype=np.float32)
        for length in np.unique(lengths):
            rows = np.flatnonzero(lengths == length)
            for batch in np.array_split(rows, -(-len(rows) * length // _BATCH_PIECES)):
                ids = np.array([pieces[row] for row in batch], dtype=np.int64)
                given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
                embedded[batch] = self.session.run(None, given)[0].mean(axis=1)
        return unit(embedded)
