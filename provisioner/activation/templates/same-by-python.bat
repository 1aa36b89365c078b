@rem A junction or a mapped drive is another path to the same folder, which cmd can't tell from a copy.
@"%~dp0@@up@@\@@python@@" -I -S -c "import os, sys; sys.exit(not os.path.samefile(sys.argv[1], bytes.fromhex('@@prefix_in_hex@@').decode()))" "%~dp0@@up@@" <nul >nul 2>nul
@if not errorlevel 1 goto in_place
