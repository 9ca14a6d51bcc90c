import pytest

from tests.reading.files import delimited


@pytest.fixture
def write(tmp_path):
    """Write text, bytes or rows (tab-separated) to a scratch file."""

    def write(name, content):
        content = delimited(content) if isinstance(content, list) else content
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
