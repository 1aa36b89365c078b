"""Machines and rooms that tests describe by their cards and drivers."""

from provisioner.catalog.load import load_catalog
from provisioner.decide.fleet import choose_for_room
from provisioner.decide.request import Request
from provisioner.model import LINUX, Capability, Gpu, Machine, Pc
from provisioner.versions import numbers

CARDS = [
    "2.1",
    "3.0",
    "3.5",
    "3.7",
    "5.0",
    "5.2",
    "6.0",
    "6.1",
    "7.0",
    "7.5",
    "8.0",
    "8.6",
    "8.9",
    "9.0",
    "10.0",
    "12.0",
]
DRIVERS = [
    "390.157",
    "410.104",
    "418.39",
    "440.100",
    "450.80.02",
    "460.39",
    "470.256.02",
    "535.183",
    "560.35",
    "580.65",
]


def machine(*cards, driver="580.65.06", platform=LINUX, **rest):
    return Machine(platform, tuple(Gpu(f"card {card}", Capability(*numbers(card))) for card in cards), driver, **rest)


def pc(*cards, driver="580.65", platform=LINUX, **more):
    gpus = tuple(Gpu("Prototype", card and Capability(*map(int, card.split(".")))) for card in cards)
    return Machine(platform, gpus, driver if cards else None, **more)


def room(found, request=None):
    return choose_for_room(request or Request(), [Pc(f"pc{n}", each) for n, each in enumerate(found)], load_catalog())
