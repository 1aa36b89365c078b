@if not exist "%~dp0@@up@@\gpuenv\activation.json" goto in_place
@if /i "%~dp0"=="@@own_folder@@" goto in_place
@@comparison@@
@for %%p in ("%~dp0@@up@@") do @echo gpuenv: this env was moved or copied. To make it work here:  gpuenv doctor --fix "%%~fp" 1>&2
@exit /b @@moved@@
:in_place
