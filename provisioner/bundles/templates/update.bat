@echo off
rem Gives this bundle to the gpuenv that an earlier one installed (format 1). It takes the options of gpuenv create.
setlocal EnableExtensions DisableDelayedExpansion
set "ERRORLEVEL="
set "_HOME=%USERPROFILE%\gpuenv"
if defined GPUENV_HOME for %%h in ("%GPUENV_HOME%") do set "_HOME=%%~fh"
if exist "%_HOME%\bin\gpuenv.exe" goto create
echo This bundle holds only new files, and no earlier one was installed in "%_HOME%". 1>&2
echo Set GPUENV_HOME as you did then, or use a bundle that was made without --since. 1>&2
exit /b 2

:create
"%_HOME%\bin\gpuenv.exe" create --bundle "%~dp0." %*
exit /b %ERRORLEVEL%
