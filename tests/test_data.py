"""The stored extract is the one that its script makes."""

import hashlib

from data.make_extract import EXTRACT, extract


def test_the_extract_matches_its_source_and_its_checksum():
    stored = EXTRACT.read_bytes()
    assert stored == extract()
    assert hashlib.sha256(stored).hexdigest() in EXTRACT.with_name("SHA256SUMS").read_text()
