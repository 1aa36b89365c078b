"""The dates of releases, and the versions of tied packages on those days."""

from datetime import date

from packaging.version import Version

from provisioner.catalog.load import load_catalog
from provisioner.catalog.schema import Tied
from scripts.release_dates import newest_versions, release_dates


def uploads(days):
    return {Version(version): date.fromisoformat(day) for version, day in days.items()}


def test_a_release_ends_when_a_higher_one_next_appears():
    days = {"1.14.0": "2019-06-19", "2.0.0": "2019-09-30", "1.15.0": "2019-10-16", "2.1.0": "2020-01-08"}
    found = release_dates(["1.14", "1.15", "2.0", "2.1"], uploads({**days, "2.0.1": "2020-01-26"}))
    assert found == {"1.14": date(2019, 9, 29), "1.15": date(2020, 1, 7), "2.0": date(2020, 1, 7)}


def test_a_package_gets_its_newest_usable_version_of_each_day():
    dates = {f"2.{year}": date(2020 + year, 1, 1) for year in range(4)}
    published = uploads({"4.9": "2020-06-01", "4.10": "2021-01-01", "5.0": "2022-06-01"})
    found = newest_versions(Tied(below="5", instead={"2.2": "4.9"}), published, dates)
    assert found == {"2.1": "4.10", "2.2": "4.9", "2.3": "4.10"}


def test_the_dates_file_is_current():
    catalog = load_catalog()
    *dated, _ = catalog.releases
    assert list(catalog.dates) == dated, "run scripts/release_dates.py"
    assert all(tied.same_number or dated[-1] in tied.newest for tied in catalog.tied.values())
