@echo off
rem Installs this bundle on a PC that has neither Python nor gpuenv (format 1). It takes the options of gpuenv create.
setlocal EnableExtensions DisableDelayedExpansion
set "ERRORLEVEL="
set "PYTHONHOME="
set "PYTHONPATH="
set "_HERE=%~dp0."
set "_HOME=%USERPROFILE%\gpuenv"
if defined GPUENV_HOME for %%h in ("%GPUENV_HOME%") do set "_HOME=%%~fh"
set "_RUNTIME=%_HOME%\runtime\@@identity@@"
if exist "%_RUNTIME%\gpuenv-ready" goto create
if exist "%_HERE%\runtime\win-64\conda.txt" goto runtime
echo The rest of the bundle isn't beside this script. Use Extract All on the bundle, and run install.bat there. 1>&2
exit /b 2

:runtime
echo Setting up gpuenv in "%_RUNTIME%" 1>&2
if exist "%_RUNTIME%.work" rmdir /s /q "%_RUNTIME%.work"
mkdir "%_RUNTIME%.work"
pushd "%_HERE%"
set "_WORK=%_RUNTIME%.work"
call :python >nul 2>nul
if "%ERRORLEVEL%"=="0" goto finish
rem micromamba can't unpack in a path with letters beyond ASCII, which a user's name may have.
set "_WORK=%ProgramData%\gpuenv-setup-%RANDOM%%RANDOM%"
if exist "%_WORK%" goto tidy
mkdir "%_WORK%"
call :python 1>&2
set "_STATUS=%ERRORLEVEL%"
rmdir /s /q "%_WORK%"
if not "%_STATUS%"=="0" goto tidy

:finish
"%_RUNTIME%\python.exe" -I runtime\finish.py win-64 "%_RUNTIME%.work" "%_HOME%" 1>&2

:tidy
popd
rmdir /s /q "%_RUNTIME%.work"
if exist "%_RUNTIME%\gpuenv-ready" goto create
echo Couldn't set up gpuenv. Check the message above and the free space. If a file is damaged, copy the bundle again. 1>&2
exit /b 1

:create
"%_RUNTIME%\python.exe" -I -m provisioner create --bundle "%_HERE%" %*
exit /b %ERRORLEVEL%

:python
setlocal
if exist "%_RUNTIME%" rmdir /s /q "%_RUNTIME%"
set "CONDA_PKGS_DIRS=%_WORK%\pkgs"
set "CONDA_OVERRIDE_CUDA=99"
set "CONDA_OVERRIDE_WIN=10"
micromamba\win-64\micromamba.exe create --yes --quiet --offline --no-rc --no-pyc --always-copy --root-prefix "%_WORK%" --prefix "%_RUNTIME%" --file runtime\win-64\conda.txt
exit /b %ERRORLEVEL%
