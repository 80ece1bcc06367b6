"""Finding and fetching outside data. Every address here leads to a server that the test starts on this machine."""

import gzip
import hashlib
import io
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import mmsense as mm
from mmsense import cache, resources

RATINGS, CONTENT = "scws/ratings.txt", b"1\tbank\n" * 1000


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path[1:])
        content = self.server.files.get(self.path[1:])
        if content is None:
            return self.send_error(404)
        if self.server.fault == "silent":
            return time.sleep(1)
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if self.server.fault == "half" else content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, empty_cache):
    """A plain environment: nothing installed, no mirror, and the makers replaced by this server."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked, server.fault = {}, [], None
        base = f"http://127.0.0.1:{server.server_port}"
        pinned = {name: (digest, f"{base}/{name}") for name, (digest, _) in resources.PINNED.items()}

        def publish(name, content):
            server.files[name] = content
            if name in pinned:
                pinned[name] = (f"sha256:{hashlib.sha256(content).hexdigest()}", pinned[name][1])

        server.publish = publish
        monkeypatch.setattr(resources, "PINNED", pinned)
        monkeypatch.setattr(resources, "ADDRESSES", {kind: f"{base}/{kind}/{{path}}" for kind in resources.ADDRESSES})
        monkeypatch.setattr(resources, "_nltk_roots", list)
        monkeypatch.setattr(resources.metadata, "distributions", lambda **_: [])
        monkeypatch.delenv("MMSENSE_MIRROR", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def kept(folder):
    return [path.name for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock"]


def test_a_file_downloads_once_and_again_if_damaged(server):
    server.publish(RATINGS, CONTENT)
    assert resources.status(RATINGS) == "missing"
    assert resources.fetch(RATINGS).read_bytes() == resources.fetch(RATINGS).read_bytes() == CONTENT
    assert (server.asked, resources.status(RATINGS)) == ([RATINGS], "cache")
    resources.fetch(RATINGS).write_bytes(b"damaged")
    assert resources.fetch(RATINGS).read_bytes() == CONTENT


@pytest.mark.parametrize("fault", ["half", "silent", "wrong hash"])
def test_a_failed_download_leaves_nothing_and_the_next_try_works(server, empty_cache, monkeypatch, fault):
    monkeypatch.setattr(resources, "TIMEOUT", (1, 0.3 if fault == "silent" else 60))
    server.publish(RATINGS, CONTENT)
    server.fault, server.files[RATINGS] = fault, CONTENT[::-1] if fault == "wrong hash" else CONTENT
    with pytest.raises(mm.Unavailable, match=f"Could not download {RATINGS}.*MMSENSE_MIRROR"):
        resources.fetch(RATINGS)
    assert kept(empty_cache) == []
    monkeypatch.setattr(resources, "TIMEOUT", (3, 60))
    server.fault, server.files[RATINGS] = None, CONTENT
    assert resources.fetch(RATINGS).read_bytes() == CONTENT


def test_a_mirror_comes_first_and_is_checked(server, tmp_path, monkeypatch):
    server.publish(RATINGS, CONTENT)
    (path := tmp_path / "mirror" / RATINGS).parent.mkdir(parents=True)
    path.write_bytes(CONTENT)
    monkeypatch.setenv("MMSENSE_MIRROR", str(tmp_path / "mirror"))
    assert (resources.fetch(RATINGS), resources.status(RATINGS), server.asked) == (path, "mirror", [])
    path.write_bytes(CONTENT[:-1])
    with pytest.raises(mm.Unavailable, match="wrong hash"):
        resources.fetch(RATINGS)


def test_one_try_and_one_message_list_all_that_is_missing(server):
    with pytest.raises(mm.Unavailable, match="HTTP 404") as raised:
        resources.require([*resources.ESSENTIAL, *resources.BENCHMARKS])
    assert len(server.asked) == 1
    for name in [*resources.ESSENTIAL, *resources.BENCHMARKS]:
        assert f"{name}  from  {resources.address(name)}" in str(raised.value)
    with pytest.raises(mm.Unavailable, match="(?s)en_core_web_sm.*wordnet.zip"):
        mm.load_vectors("word2vec")


def test_nltk_data_is_downloaded_or_found_as_nltk_leaves_it(server, tmp_path, monkeypatch, empty_cache):
    server.publish("nltk_data/corpora/abc.zip", b"<html>Sign in to this network</html>")
    with pytest.raises(mm.Unavailable, match="not the expected file"):
        resources.nltk_path("corpora/abc")
    assert kept(empty_cache) == []
    server.publish("nltk_data/corpora/abc.zip", zipped({"abc/rural.txt": "Wheat."}))
    assert (resources.nltk_path("corpora/abc") / "rural.txt").read_text() == "Wheat."

    (tmp_path / "corpora").mkdir()
    (tmp_path / "corpora/reuters.zip").write_bytes(zipped({"reuters/test/1": "Oil."}))
    monkeypatch.setattr(resources, "_nltk_roots", lambda: [tmp_path])
    assert (resources.nltk_path("corpora/reuters") / "test/1").read_text() == "Oil."


def test_a_spacy_model_is_fetched_as_data(server, tmp_path, empty_cache):
    import spacy

    spacy.blank("de").to_disk(folder := tmp_path / "model")
    model = "de_core_news_sm"
    members = {
        f"{model}/{model}-3.8.0/{p.relative_to(folder)}": p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }
    wheel = zipped({**members, f"{model}/__init__.py": "raise SystemExit"})
    server.publish(f"spacy/{model}-3.8.0-py3-none-any.whl", wheel)
    assert resources.spacy_pipeline(model).lang == "de"
    assert "__init__.py" not in kept(empty_cache)


def test_a_gensim_data_name_fetches_only_the_vector_file(server):
    server.publish("gensim-data/glove-twitter-25.gz", gzip.compress(b"1 2\nbank 1 0\n"))
    vectors = mm.load_vectors("glove-twitter-25")
    assert (vectors.name, vectors.words) == ("glove-twitter-25", ["bank"])
    assert server.asked == ["gensim-data/glove-twitter-25.gz"]


def test_the_addresses_of_unpinned_files_follow_the_pinned_ones():
    name = "spacy/{}-3.8.0-py3-none-any.whl"
    english = resources.address(name.format("en_core_web_sm"))
    assert resources.address(name.format("de_core_news_sm")) == english.replace("en_core_web", "de_core_news")


def test_the_list_of_essentials_covers_the_built_in_corpus():
    from mmsense.corpus import builtin

    assert {f"nltk_data/corpora/{name}.zip" for name in builtin.SOURCES} <= set(resources.ESSENTIAL)


def test_clearing_the_cache_spares_what_is_not_its_own(empty_cache):
    for kind in ("shards", "vectors"):
        cache.cached(kind, cache.key(kind), lambda folder: (folder / "data").write_bytes(bytes(1000)))
    (mine := empty_cache / "vectors/mine/notes.txt").parent.mkdir()
    mine.write_text("Mine.")
    sizes = resources.cache_sizes()
    assert list(sizes) == ["shards", "vectors"] and min(sizes.values()) > 1000
    with pytest.raises(mm.InputError, match="holds: shards, vectors"):
        resources.clear_cache([".."])
    assert resources.clear_cache(["shards"]) == sizes["shards"]
    assert resources.clear_cache() == sizes["vectors"]
    assert kept(empty_cache) == ["notes.txt"]
