@rem cmd can only cut an env's caps off the front, where gpuenv puts them. The hook finds them anywhere.
@set "_GPUENV_OLD=."
@if defined @@name@@ set "_GPUENV_OLD=.%@@name@@:"=%"
@if "%_GPUENV_OLD:~0,6%"==".file:" if not "%_GPUENV_OLD:/gpuenv/constraints.txt=%"=="%_GPUENV_OLD%" set "_GPUENV_OLD=.%_GPUENV_OLD:*/gpuenv/constraints.txt=%"
@if "%_GPUENV_OLD:~0,2%"==". " set "_GPUENV_OLD=.%_GPUENV_OLD:~2%"
@if not defined @@name@@ (set "@@name@@=@@alone@@") else set "@@name@@=@@caps@@"
@if not "%_GPUENV_OLD%"=="." set "@@name@@=@@before_others@@%_GPUENV_OLD:~1%"
@set "_GPUENV_OLD="
