"""create refuses names and packages that a tool could take for options or code."""

import pytest

from provisioner.errors import GpuenvError
from tests.support import shell_text
from tests.support.shell_text import RAN

mark = shell_text.mark  # a fixture


@pytest.mark.parametrize(
    ("option", "code"),
    [("--name", "bad-name"), ("--conda", "bad-package"), ("--pip", "bad-package"), ("--channel", "bad-channel")],
)
def test_text_that_a_tool_could_misread_is_refused(option, code, mark, own_home):
    from provisioner.decide.request import Request
    from provisioner.operations.create import Options, create

    for text in ("-e", "--offline", "a\n--offline", "a --offline", "a'b", 'a"b', "a$b", "a`b`", "a%b%", RAN):
        field = {"--conda": "conda", "--pip": "pip", "--channel": "channels"}.get(option)
        request = Request(cpu=True, **{field: (text,)} if field else {})
        with pytest.raises(GpuenvError) as caught:
            create(request, options=Options(name=None if field else text, conda_exe="/none"))
        assert caught.value.code == code, text
    assert not list(own_home.glob(".conda/envs/*"))
