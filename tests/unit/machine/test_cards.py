import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.errors import Exit, GpuenvError
from provisioner.machine import cards
from provisioner.machine.detect import card_table


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("GPUENV_CACHE", str(tmp_path_factory.mktemp("cache")))
        return card_table()


def refusal(text, known):
    with pytest.raises(GpuenvError) as caught:
        cards.parse_gpu(text, known)
    assert caught.value.status == Exit.USAGE
    return caught.value


TYPED = {
    "8.6": "rtx3080|RTX 3080 Ti|3080|3080ti|nvidia geforce rtx-3080 laptop gpu|8.6|8,6|sm_86|SM86|compute_86|86|cc 8.6"
    "|GTX 3080|Quadro RTX A4000|a6000|A10|A10G|NVIDIA A10-24Q|RTX 2050|MX570|ASUS RTX 3060 12GB|ＲＴＸ　３０８０"
    "|NVIDIA® GeForce RTX™ 3070|rtx_3090|“RTX 3080”|8.6+PTX|compute capability 8.6 GPU",
    "8.0": "A100-SXM4-40GB|NVIDIA A100 80GB PCIe|Tesla A100|NVIDIA A100-SXM4-40GB MIG 1g.5gb",
    "12.0": "sm_120|12.0|RTX 5090|NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition|rtx pro 6000",
    "9.0": "NVIDIA H100 80GB HBM3|H100 NVL|sm_90a|NVIDIA GH200 480GB",
    "8.9": "RTX 6000 Ada Generation|L4|L40S|4070 ti super|RTX 3050 A Laptop GPU",
    "7.5": "2060s|GeForce RTX 2070 Super with Max-Q Design|t4|GRID T4-8Q|Quadro RTX 6000|titan rtx|T1000|GTX 1660",
    "7.0": "Tesla V100-SXM2-16GB|V100S|TITAN V",
    "6.1": "TITAN X (Pascal)|titan xp|GTX 1080 laptop|MX150|GT 1030|P40",
    "5.2": "GTX TITAN X|GTX 960|Quadro M2000",
    "5.0": "GTX 960M|940MX|Quadro M2000M|GTX 750 Ti",
    "3.5": "GTX TITAN|Tesla K40c|GT 720",
    "13.0": "sm_130",
}


@pytest.mark.parametrize(("text", "capability"), [(t, c) for c, texts in TYPED.items() for t in texts.split("|")])
def test_what_people_type(text, capability, known):
    assert str(cards.parse_gpu(text, known).capability) == capability


@pytest.mark.parametrize(
    ("text", "candidates"),
    [
        ("titan", ["TITAN RTX (7.5)", "TITAN V (7.0)", "GTX TITAN (3.5)"]),
        ("TITAN X", ["TITAN X (5.2)", "(Pascal) (6.1)"]),
        ("GT 730", ["(2.1)", "(3.5)"]),
        ("RTX 6000", ["Quadro RTX 6000 (7.5)", "6000 Ada (8.9)", "6000 Blackwell (12.0)"]),
        ("GTX 860M", ["(3.0)", "(5.0)"]),
        ("GTX 960 laptop", ["960M (5.0)", "960 (5.2)"]),
        ("Quadro 4000", ["Quadro 4000 (2.0)", "Quadro RTX 4000 (7.5)"]),
    ],
)
def test_an_ambiguous_name_lists_its_candidates(text, candidates, known):
    error = refusal(text, known)
    assert error.code == "ambiguous-gpu"
    assert [candidate for candidate in candidates if candidate not in error.message] == []


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("RTX 3085", "GeForce RTX 3080"),
        ("Radeon RX 580", "not an NVIDIA card"),
        ("11.2", "CUDA version"),
        ("RTX 580", "no card called"),
        ("RTX", "no card called"),
        ("", "no card called"),
    ],
)
def test_an_unknown_name_gets_help(text, said, known):
    error = refusal(text, known)
    assert error.code == "unknown-gpu"
    assert said in error.message


@pytest.mark.parametrize(
    ("name", "capability"),
    [
        ("GeForce RTX 208...", "7.5"),
        ("Tesla V100-SXM2...", "7.0"),
        ("TITAN X (Pas...", "6.1"),
        ("Quadro RTX 400...", "7.5"),
        ("NVIDIA RTX 4000 ...", "8.9"),
        ("NVIDIA RTX 6000...", "8.9"),
        ("Quadro 4000", "2.0"),
        ("GeForce RTX 20...", "None"),  # the RTX 2050 is Ampere
        ("NVIDIA GeForce ...", "None"),
        ("NVIDIA A10...", "None"),
        ("GeForce GT 730", "None"),
        ("NVIDIA Graphics Device", "None"),
        ("...", "None"),
    ],
)
def test_a_printed_name_counts_only_if_all_its_matches_agree(name, capability, known):
    assert str(cards.capability_of(name, known)) == capability


def test_every_card_is_found_by_its_own_name(known):
    for card in known.cards:
        alike = {other.capability for other in known.cards if other.name == card.name}
        assert cards.capability_of(card.name, known) == (card.capability if len(alike) == 1 else None), card.name


@given(st.data())
def test_a_cut_name_never_gives_another_capability(known, data):
    card = data.draw(st.sampled_from(known.cards))
    cut = card.name[: data.draw(st.integers(8, 30))] + "..."
    assert cards.capability_of(cut, known) in (None, card.capability)


@given(st.text() | st.text("rtxgsm_ 0123456789.,-", max_size=10))
def test_any_text_gives_a_capability_or_a_usage_error(known, text):
    try:
        assert cards.parse_gpu(text, known).capability
    except GpuenvError as error:
        assert error.status == Exit.USAGE
