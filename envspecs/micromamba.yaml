# The micromamba that gpuenv fetches for a machine with no conda: one executable, from its makers.
format: 1
version: 2.3.3
url: https://github.com/mamba-org/micromamba-releases/releases/download/2.3.3-0
sha256:
  linux-64: 9496f94a8b78c536573c93d946ec9bba74bd9ff79ee55aaa4b546e30db8f511b
  win-64: 90085767d811e08a0fe240f7cb7a713915e1e5f24e3b0acfad9b37daa64c98fe
# The sha256 of conda-forge's package of that version (build 0), which holds the same executable.
package:
  linux-64: e7274528ceb9c20d048a428d6c22d7e02e268f8ffb762c4c365422347c8b8ba2
  win-64: df531329cb3dd59d93f569bb597c715cc8ac239144718b5c530ca325d5d2e42d
# conda-forge's package of the Visual C++ runtime, for a Windows that has none for micromamba.exe to start with.
vc_runtime:
  file: vc14_runtime-14.51.36247-habf1de7_41.conda
  sha256: 4e4cb599cdc41bf2109d1464c127b5bcbddf548ce3e322e612afb691338b48f8
# The conda project's library that knows a channel's usual address, with its wheels' sha256 for Linux and Windows.
# It is fetched only if the user names no mirror and the release above is out of reach.
rattler: >-
  py-rattler==0.30.0
  --hash=sha256:01f325df4a174af9f7ebdc286f2c8dcda71f9719d2c3a96c8d6768aa76714a6d
  --hash=sha256:ccac06505f0d1bcfa75448e42171346912ca3a31ca9a97deebda0ce3dbb960cc
