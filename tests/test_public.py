"""Public data is fetched under a checksum, and reads to its published sizes."""

import hashlib
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from courseatlas import AtlasError
from courseatlas.inputs.cache import made_once
from courseatlas.inputs.institution import open_institution
from courseatlas.inputs.public import fetch

SHA256 = hashlib.sha256(b"rows").hexdigest()
needs_data = pytest.mark.skipif(
    not os.environ.get("COURSEATLAS_MIRROR"), reason="COURSEATLAS_MIRROR is not set"
)


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.delenv("COURSEATLAS_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "served" / "set").mkdir(parents=True)
    (tmp_path / "served" / "set" / "a.zip").write_bytes(b"rows")
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    ) as http:
        threading.Thread(target=http.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


def test_download_is_kept(server, tmp_path):
    for url in (f"{server}/set/a.zip", f"{server}/gone"):
        assert fetch("set/a.zip", url, SHA256, tmp_path / "cache").read_bytes() == b"rows"


def test_failed_download_says_where_to_put_the_file(server, tmp_path):
    with pytest.raises(AtlasError, match=r"download failed. Save that file as .*a\.zip.*COURSEATLAS_MIRROR"):
        fetch("set/a.zip", f"{server}/gone", SHA256, tmp_path / "cache")
    with pytest.raises(AtlasError, match="SHA-256 is wrong"):
        fetch("set/a.zip", f"{server}/set/a.zip", "0" * 64, tmp_path / "cache")
    assert not (tmp_path / "cache" / "set" / "a.zip").exists()


def test_mirror_is_checked_too(server, tmp_path, monkeypatch):
    monkeypatch.setenv("COURSEATLAS_MIRROR", str(tmp_path / "served"))
    assert fetch("set/a.zip", f"{server}/gone", SHA256, tmp_path / "cache").read_bytes() == b"rows"
    with pytest.raises(AtlasError, match="not the published file"):
        fetch("set/a.zip", f"{server}/gone", "0" * 64, tmp_path / "cache")


def test_a_folder_is_made_once_and_never_by_half(tmp_path):
    def fail(draft):
        (draft / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        made_once(tmp_path / "made", fail)
    calls = []
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: made_once(tmp_path / "made", calls.append), range(4)))
    assert len(calls) == 1 and not list((tmp_path / "made").iterdir())


@needs_data
@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("nottingham", (33_997, 7_896, 800)),
        ("xuetangx", (1_182_745, 97_722, 3_321)),
        ("helsinki", (31_913, 1_412, 380)),
    ],
)
def test_enrollments_have_their_published_sizes(name, sizes, tmp_path):
    data = open_institution(name, tmp_path)
    assert (len(data.enrollments), data.enrollments.student.nunique(), len(data.catalog)) == sizes


@needs_data
def test_oulad_has_its_published_sizes(tmp_path):
    data = open_institution("oulad", tmp_path)
    assert (data.reports["events"]["read"], len(data.offerings)) == (10_655_280, 22)
    assert data.roster.at_risk.sum() == 10_156 + 7_052
    assert (~(data.roster.joined >= 28) & ~(data.roster.left < 28)).sum() == 27_535
