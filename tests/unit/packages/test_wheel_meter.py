"""The bytes of uv's downloads, and the lines that a pipe gets about them."""

from provisioner.packages.pypi.wheel_meter import WheelMeter
from provisioner.system import log
from provisioner.system.meters import Meter

MIB = 1 << 20


def test_a_wheels_bytes_are_what_arrives_apart_from_condas_and_only_uv_ends_it():
    received, conda = {"eth": 500 * MIB, "vpn": 7}, Meter("conda")
    conda.expect("cudnn", 900 * MIB)
    conda.advance("cudnn", 5 * MIB)
    wheels = WheelMeter(conda, received.copy)
    wheels.hear("Downloading tensorflow (100.0MiB)")
    assert wheels.read().amount == "~0/105 MB"

    received.update(eth=570 * MIB, vpn=69 * MIB, new=10**12)
    conda.advance("cudnn", 35 * MIB)
    assert wheels.read().done == 40 * MIB
    conda.finish("cudnn")  # as when the rest of it was in the cache
    assert wheels.read().done == 40 * MIB
    received["eth"] *= 100  # somebody else's traffic
    assert (wheels.read().done, wheels.read().busy) == (99 * MIB, ("tensorflow",))
    wheels.hear(" Downloaded tensorflow")
    assert (wheels.read().amount, wheels.read().busy) == ("105/105 MB", ())


def test_without_the_systems_counters_the_wheels_that_ended_are_counted():
    wheels = WheelMeter(Meter("conda"), dict)
    for line in ("Downloading a (2.0MiB)", "Downloading b (1.5GiB)", "Resolved 2 packages", " Downloaded a"):
        wheels.hear(line)
    assert (wheels.read().done, wheels.read().total) == (2 * MIB, 1538 * MIB)


def test_without_bars_each_tenth_of_a_download_gets_one_line(monkeypatch):
    monkeypatch.setattr(log, "_SECONDS_BETWEEN_REPORTS", 0)
    said, meter = [], Meter("conda")
    meter.expect("cudnn", 10**9)
    with log.Log("a", said.append).metering(meter) as tick:
        for size in range(0, 10**9, 10**7):
            meter.advance("cudnn", size)
            tick()
            tick()
    assert said == [f"  conda: {done}/1000 MB (cudnn)" for done in range(0, 1000, 100)]
