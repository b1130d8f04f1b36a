"""conda and uv build Python against old C libraries, so it lacks the newer system calls."""

import re

from p4price.base.resources import resource

LACKING = re.compile(r"\b(os\.(memfd_create|pidfd_open|setns|unshare)|socket\.TCP_NOTSENT_LOWAT)\b")


def test_the_product_uses_nothing_that_they_lack():
    folders = ("controller", "hosts", "lab", "softswitch")
    sources = [path for folder in folders for path in resource(folder).rglob("*.py")]
    assert len(sources) > 100
    assert [path.name for path in sources if LACKING.search(path.read_text())] == []
