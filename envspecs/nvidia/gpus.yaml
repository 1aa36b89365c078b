# Card names by compute capability. A card's name is its family followed by its model.
#
# - A name that was sold with different chips stands under each of their capabilities, which makes it ambiguous.
# - Words that never change the capability are left out: Laptop GPU, Max-Q, SXM4, PCIe, NVL, the memory size.
# - A live machine reports its own capability. This table serves --gpu, saved output and cards without a driver.
# - Rows newer than the PCI list (most of Blackwell, some of Ada) were not compared with it.
#
# Sources:
# - https://pci-ids.ucw.cz: each name's chip, such as GA102
# - https://github.com/NVIDIA/open-gpu-kernel-modules: names as the driver spells them, Turing and later
# - https://michaelbommarito.com/wiki/programming/tools/gpu-compute-capability: NVIDIA's list of capabilities
format: 1

# Real capabilities with no card below: chips before Fermi, and Jetson boards.
other_capabilities: ["1.0", "1.1", "1.2", "1.3", "3.2", "5.3", "6.2", "7.2", "8.7", "10.1", "11.0"]

cards:
  "2.0":  # Fermi
    GeForce GTX: [465, 470, 480, 480M, 560, 560 Ti, 570, 580, 590]
    Quadro: [4000, 5000, 5000M, 5010M, 6000]
    Tesla: [C2050, C2070, C2075, M2050, M2070, M2075, M2090]
  "2.1":
    GeForce: [410M, 510, 605, 610M, 705M, 710M, 810M, 820M]
    GeForce GT: [420, 430, 440, 520, 520M, 525M, 530, 540M, 545, 550M, 555M, 610, 620, 620M, 625, 625M, 630, 630M, 635M,
                 640, 640M LE, 645, 705, 710, 720M, 730]
    GeForce GTS: [450]
    GeForce GTX: [460, 460M, 550 Ti, 555, 560, 560 Ti, 560M, 570M, 580M, 670M, 675M]
    Quadro: [600, 1000M, 2000, 2000M, 3000M, 4000M]
    NVS: [310, 315, 4200M, 5200M, 5400M]
  "3.0":  # Kepler
    GeForce: [810M, 820M]
    GeForce GT: [630, 640, 640M, 640M LE, 645M, 650M, 730M, 740, 740M, 745M, 750M, 755M]
    GeForce GTX: [645, 650, 650 Ti, 650 Ti BOOST, 660, 660 Ti, 660M, 670, 670MX, 675MX, 680, 680M, 680MX, 690, 760,
                  760 Ti, 760M, 765M, 770, 770M, 775M, 780M, 860M, 870M, 880M]
    Quadro: [410, K420, K500M, K600, K1000M, K1100M, K2000, K2000D, K2000M, K2100M, K3000M, K3100M, K4000, K4000M,
             K4100M, K4200, K5000, K5000M, K5100M]
    NVS: [510]
    Tesla: [K8, K10]
    GRID: [K1, K2, K340, K520]
  "3.5":
    GeForce: [710M, 825M, 910M, 920M]
    GeForce GT: [630, 635, 640, 710, 720, 720M, 730, 730M, 735M, 740M]
    GeForce GTX: [780, 780 Ti, TITAN, TITAN Black, TITAN Z]
    Quadro: [K510M, K610M, K5200, K6000]
    Tesla: [K20, K20c, K20m, K20s, K20X, K20Xm, K40, K40c, K40d, K40m, K40s, K40st, K40t]
  "3.7":
    Tesla: [K80]
  "5.0":  # Maxwell
    GeForce: [830M, 840M, 845M, 920MX, 930M, 930MX, 940M, 940MX, 945M, MX110, MX130]
    GeForce GTX: [745, 750, 750 Ti, 850M, 860M, 950M, 960M]
    Quadro: [K620, K620M, K1200, K2200, K2200M, M500M, M520, M600M, M620, M1000M, M1200, M2000M]
    NVS: [810]
    Tesla: [M10]
  "5.2":
    GeForce GTX: [950, 960, 965M, 970, 970M, 980, 980 Ti, 980M, TITAN X]
    Quadro: [M2000, M2200, M3000M, M4000, M4000M, M5000, M5000M, M5500, M6000]
    Tesla: [M4, M6, M40, M60]
  "6.0":  # Pascal
    Quadro: [GP100]
    Tesla: [P100]
  "6.1":
    GeForce: [MX150, MX230, MX250, MX330, MX350]
    GeForce GT: [1010, 1030]
    GeForce GTX: [1050, 1050 Ti, 1060, 1070, 1070 Ti, 1080, 1080 Ti]
    TITAN: [X (Pascal), Xp]
    Quadro: [P400, P500, P520, P600, P620, P1000, P2000, P2200, P3000, P3200, P4000, P4200, P5000, P5200, P6000]
    Tesla: [P4, P6, P10, P40]
    NVIDIA: [P102-100, P104-100, P106-090, P106-100]
  "7.0":  # Volta
    TITAN: [V]
    Quadro: [GV100]
    Tesla: [V100, V100S, V100D]
  "7.5":  # Turing
    GeForce: [MX450, MX550]
    GeForce GTX: [1630, 1650, 1650 SUPER, 1650 Ti, 1660, 1660 SUPER, 1660 Ti]
    GeForce RTX: [2060, 2060 SUPER, 2070, 2070 SUPER, 2080, 2080 SUPER, 2080 Ti]
    TITAN: [RTX]
    Quadro: [T1000, T2000]
    Quadro RTX: [3000, 4000, 5000, 6000, 8000]
    Tesla: [T4, T10]
    NVIDIA: [T4G, T400, T400E, T500, T550, T600, T1000, T1200]
    CMP: [30HX, 40HX, 50HX]
  "8.0":  # Ampere
    NVIDIA: [A30, A30X, A100, A100D, A100X, A800, AX800]
    CMP: [170HX]
  "8.6":
    GeForce: [MX570, MX570 A]
    GeForce RTX: [2050, 3050, 3050 Ti, 3060, 3060 Ti, 3070, 3070 Ti, 3080, 3080 Ti, 3090, 3090 Ti]
    RTX: [A400, A500, A1000, A2000, A3000, A4000, A4000H, A4500, A5000, A5500, A6000]
    NVIDIA: [A2, A10, A10G, A10M, A16, A40]
    CMP: [70HX, 90HX]
  "8.9":  # Ada Lovelace
    GeForce RTX: [3050 A, 4050, 4060, 4060 Ti, 4070, 4070 SUPER, 4070 Ti, 4070 Ti SUPER, 4080, 4080 SUPER, 4090, 4090 D]
    RTX: [500 Ada, 1000 Ada, 2000 Ada, 2000E Ada, 3000 Ada, 3500 Ada, 4000 Ada, 4000 SFF Ada, 4500 Ada, 5000 Ada,
          5880 Ada, 6000 Ada]
    NVIDIA: [L2, L4, L20, L40, L40G, L40S]
  "9.0":  # Hopper
    NVIDIA: [H20, H20-3e, H100, H200, H800, GH200]
  "10.0":  # Blackwell
    NVIDIA: [B100, B200, GB200]
  "10.3":
    NVIDIA: [B300, GB300]
  "12.0":
    GeForce RTX: [5050, 5060, 5060 Ti, 5070, 5070 Ti, 5080, 5090, 5090 D, 5090 D v2]
    RTX PRO: [500 Blackwell, 1000 Blackwell, 2000 Blackwell, 3000 Blackwell, 4000 Blackwell, 4000 Blackwell SFF,
              4500 Blackwell, 5000 Blackwell, 6000 Blackwell, 6000D Blackwell]
  "12.1":
    NVIDIA: [GB10]
