@echo off
rem Written by gpuenv (format 1), which overwrites changes. It needs neither conda nor gpuenv.
setlocal EnableExtensions DisableDelayedExpansion
@@in_place@@
set "_GPUENV_BEFORE=%GPUENV_ACTIVE%"
@@mark@@
if exist "@@needed@@" goto found
echo gpuenv: the env is gone or damaged: "@@needed@@" is missing. Make it again with gpuenv create. 1>&2
exit /b 127

:found
set "@@root_variable@@=@@prefix@@"
set "PYTHONHOME="
@@entering@@
if "%_GPUENV_BEFORE%"=="@@prefix@@" goto settings
if not exist "@@prefix@@\etc\conda\activate.d" goto settings
pushd "@@prefix@@\etc\conda\activate.d"
for %%s in (*.bat) do if /i not "%%s"=="@@own_script@@.bat" call ".\%%s" <nul >nul 2>nul
@echo off
popd

:settings
@@settings@@
set "_GPUENV_BEFORE="
set "ERRORLEVEL="
@@start@@
exit /b %ERRORLEVEL%
