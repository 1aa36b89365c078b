@rem A junction or a mapped drive is another path to the same folder: a file made by one path is there by the other.
@set "_GPUENV_FILE=gpuenv\%RANDOM%%RANDOM%.tmp"
@set "_GPUENV_SAME="
@copy /y nul "%~dp0@@up@@\%_GPUENV_FILE%" >nul 2>nul
@if exist "@@prefix@@\%_GPUENV_FILE%" set "_GPUENV_SAME=yes"
@del "%~dp0@@up@@\%_GPUENV_FILE%" >nul 2>nul
@set "_GPUENV_FILE="
@if defined _GPUENV_SAME set "_GPUENV_SAME=" & goto in_place
