import sys

import numpy as np
import pytest

import mmsense as mm


def test_batches_change_nothing_and_meaning_shows(public):
    pytest.importorskip("onnxruntime")
    model = public(mm.MiniLM, threads=1)
    texts = ["the [bank] lent me money", "we fished from the muddy river [bank]", "my [bank] raised its fees"]
    usages = [mm.Usage(text.replace("[", "").replace("]", "").split(), 1) for text in texts]
    together = model.embed(usages)
    np.testing.assert_allclose(together, [model.embed(usage) for usage in usages], atol=1e-5)
    assert together[0] @ together[2] > together[0] @ together[1]
    far = [mm.Usage(["and"] * 400 + [word], 400) for word in ("bank", "cheese")]
    assert model.similarity(*far) < 0.999  # a late target is not cut off


def test_says_how_to_get_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(mm.Unavailable, match="pip install onnxruntime"):
        mm.MiniLM()
