"""What the scripts have written agrees with the catalogue."""

from packaging.requirements import Requirement

from provisioner.catalog.load import load_catalog, pins_file
from scripts import compatibility_table


def test_the_compatibility_page_is_current():
    assert compatibility_table.PAGE.read_text() == compatibility_table.page(), "run scripts/compatibility_table.py"


def test_every_row_has_pins_within_its_caps_and_floors():
    for build in load_catalog().builds:
        for platform in build.platforms if build.pip else ():  # conda's builds fix their own needs
            lines = pins_file(build.release, build.variant, platform).read_text().splitlines()
            pins = dict(line.split("==") for line in lines[1:])
            assert pins[build.package] == build.latest
            for cap in map(Requirement, (*build.caps, *build.floors)):
                assert cap.name not in pins or pins[cap.name] in cap.specifier
