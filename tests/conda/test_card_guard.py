"""An env that `create` built, on a card that it can't use."""

from tests.support import answer, codes, tiny
from tests.support.card_guard import check_stopped, imported
from tests.support.doctor import finding


def test_verify_and_doctor_name_the_card(mirror):
    prefix = tiny.create(machine="h100")["prefix"]
    check_stopped(imported(prefix, "gtx680"), "NVIDIA GeForce GTX 680")
    for command in ("verify", "doctor"):
        result = answer(command, prefix, machine="gtx680", status=4)
        assert set(codes(result, "error")) == {"gpu-too-old"}
        assert "GTX 680" in finding(result, "gpu-too-old")["message"]
