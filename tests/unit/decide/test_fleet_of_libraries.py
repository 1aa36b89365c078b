"""A room that asks for CUDA and cuDNN alone."""

from provisioner.decide.request import Request
from tests.support.machines import machine, room


def test_a_pc_that_the_libraries_cannot_serve_gets_its_reason():
    fleet = room([machine("7.5"), machine("8.6")], Request(no_tf=True, cuda="10.1"))
    assert [(seat.verdict, [each.code for each in seat.findings]) for seat in fleet.seats] == [
        ("gpu", []),
        ("unsupported", ["gpu-too-new"]),
    ]


def test_the_room_gets_the_cudnn_that_it_asks_for():
    (stack,) = room([machine("7.5")], Request(no_tf=True, cuda="11.2", cudnn="8.9")).stacks
    assert (stack.cuda, stack.cudnn) == ("11.2", "8.9.7")
