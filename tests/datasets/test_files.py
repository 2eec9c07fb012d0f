import pytest

import riemhbp as rh
from riemhbp.datasets._files import SOURCES, fetch


def test_a_download_is_cached(publish):
    served = publish("some/file", b"content")
    assert fetch("some/file", None).read_bytes() == b"content"
    served.unlink()
    assert fetch("some/file", None).read_bytes() == b"content"


def test_a_changed_download_is_refused_and_not_kept(publish, tmp_path):
    publish("some/file", b"content").write_bytes(b"other")
    with pytest.raises(rh.InputError, match="wrong SHA-256"):
        fetch("some/file", None)
    assert not list((tmp_path / "cache" / "some").iterdir())


def test_a_failed_download_says_which_file_to_put_where(publish, tmp_path):
    publish("some/file", b"content").unlink()
    with pytest.raises(rh.InputError, match=r"download http://127\S+/some-file") as caught:
        fetch("some/file", tmp_path)
    assert str(tmp_path / "some" / "file") in str(caught.value)


def test_the_data_root_comes_first_and_is_checked_too(publish, tmp_path, monkeypatch):
    publish("file", b"content")
    (tmp_path / "file").write_bytes(b"content")
    monkeypatch.setenv("RIEMHBP_DATA", str(tmp_path))
    assert fetch("file", None) == tmp_path / "file"
    (tmp_path / "file").write_bytes(b"other")
    with pytest.raises(rh.InputError, match="has SHA-256"):
        fetch("file", None)
    with pytest.raises(rh.InputError, match="not a folder"):
        fetch("file", tmp_path / "missing")


def test_a_damaged_copy_in_the_cache_is_downloaded_again(publish):
    publish("file", b"content")
    fetch("file", None).write_bytes(b"cont")
    assert fetch("file", None).read_bytes() == b"content"


def test_every_source_has_a_secure_address_and_a_checksum():
    for source in SOURCES.values():
        assert source.url.startswith("https://")
        assert len(bytes.fromhex(source.sha256)) == 32
