; gpuenv's installer for one Windows account. build.py defines VERSION, TARGET, LIST, COMMAND, GUIDE and KILOBYTES.
;
; Each run unpacks into a new runtime folder, points the launchers at it, and only then deletes the earlier ones. So a
; working copy is there at every moment. Each name has "gpuenv" in it, as the folder may hold other files.

Target amd64-unicode
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor zlib
AllowSkipFiles off

!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh
!include WordFunc.nsh

!define BIN "gpuenv-bin"
!define RUNTIME "gpuenv-runtime-"
!define UNINSTALLER "uninstall-gpuenv.exe"
!define SHORTCUT "$SMPROGRAMS\gpuenv setup.lnk"
!define KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\gpuenv"
!define FAILED 2
!define BUSY 3

Name "gpuenv"
BrandingText "gpuenv ${VERSION}"
OutFile "${TARGET}"
InstallDir "$LOCALAPPDATA\Programs\gpuenv"
InstallDirRegKey HKCU "${KEY}" InstallLocation

!define MUI_DIRECTORYPAGE_TEXT_TOP "gpuenv is installed for your account only, and needs no admin rights."
!define MUI_FINISHPAGE_TEXT "gpuenv is installed. You can open it again with $\"gpuenv setup$\" in the Start menu."
!define MUI_FINISHPAGE_RUN "$INSTDIR\${BIN}\${GUIDE}"
!define MUI_FINISHPAGE_RUN_TEXT "Set up the GPU for KNIME, Jupyter or R now"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "This removes gpuenv. Your envs stay, and go on working in KNIME, Jupyter and R."
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

Var Copy     ; the folder that the shared functions work on
Var Runtime  ; the name of one runtime in it
Var New      ; the name of the runtime that this run has made
Var Unused   ; the same, until the launchers point at it
Var Old      ; the folder of the earlier installation

!macro Stop STATUS TEXT
  MessageBox MB_OK|MB_ICONSTOP "${TEXT}" /SD IDOK
  SetErrorLevel ${STATUS}
  Abort
!macroend

; Calls FUNCTION for each runtime in $Copy, except $New.
!macro EachRuntime FUNCTION
  FindFirst $R0 $Runtime "$Copy\${RUNTIME}*"
  ${DoWhile} $Runtime != ""
    ${If} $Runtime != $New
    ${AndIf} ${FileExists} "$Copy\$Runtime\${LIST}"
      Call ${FUNCTION}
    ${EndIf}
    FindNext $R0 $Runtime
  ${Loop}
  FindClose $R0
!macroend

; Runs account.py. Its exit status goes to $0, and what it prints to $1.
!macro Account NAME ARGUMENTS
  nsExec::ExecToStack '"$INSTDIR\${NAME}\python.exe" -I "$INSTDIR\${NAME}\account.py" ${ARGUMENTS}'
  Pop $0
  Pop $1
  ${If} $0 == 0
    SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
    ${If} $1 != ""
      MessageBox MB_OK|MB_ICONEXCLAMATION "$1" /SD IDOK
    ${EndIf}
  ${EndIf}
!macroend

; NSIS wants the uninstaller to have functions of its own, whose names start with "un.".
!macro SharedFunctions UN
  Function ${UN}BeTheOnlyOne
    System::Call 'kernel32::CreateMutex(p 0, i 0, t "gpuenv-setup") p .r0 ?e'
    Pop $0
    ${If} $0 = 183 ; ERROR_ALREADY_EXISTS
      !insertmacro Stop ${BUSY} "gpuenv is already being installed or removed. Finish that first."
    ${EndIf}
  FunctionEnd

  ; Windows lets nobody write to a program that is running.
  Function ${UN}WaitUntilClosed
    ${DoWhile} ${FileExists} "$Copy\$Runtime\python.exe"
      System::Call 'kernel32::CreateFile(t "$Copy\$Runtime\python.exe", i 0x40000000, i 7, p 0, i 3, i 0, p 0) p .r0 ?e'
      Pop $1
      ${If} $0 <> -1
        System::Call 'kernel32::CloseHandle(p r0)'
        Return
      ${ElseIf} $1 <> 32 ; ERROR_SHARING_VIOLATION
        Return
      ${EndIf}
      MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "gpuenv is running. Let it finish, close its window, and choose Retry." \
        /SD IDCANCEL IDRETRY again
      SetErrorLevel ${BUSY}
      Abort "gpuenv is running. Nothing was changed."
      again:
    ${Loop}
  FunctionEnd

  ; Deletes what the runtime's list names, and Python's bytecode of it. If a file is held, the list stays for next time.
  Function ${UN}DeleteRuntime
    SetDetailsPrint none
    StrCpy $R4 "all gone"
    FileOpen $R1 "$Copy\$Runtime\${LIST}" r
    ${Do}
      FileReadUTF16LE $R1 $R2
      StrCpy $R2 $R2 -2
      ${If} $R2 == ""
        ${Break}
      ${EndIf}
      StrCpy $R2 "$Copy\$Runtime\$R2"
      StrCpy $R3 $R2 "" -1
      ${If} $R3 == "\"
        Delete "$R2__pycache__\*.pyc"
        RMDir "$R2__pycache__"
        RMDir $R2
      ${Else}
        ClearErrors
        Delete $R2
        ${If} ${Errors}
          StrCpy $R4 "some left"
        ${EndIf}
      ${EndIf}
    ${Loop}
    FileClose $R1
    ${If} $R4 == "all gone"
      Delete "$Copy\$Runtime\${LIST}"
    ${EndIf}
    SetDetailsPrint both
    RMDir "$Copy\$Runtime"
  FunctionEnd

  Function ${UN}DeleteCopy
    Delete "$Copy\${BIN}\${COMMAND}"
    Delete "$Copy\${BIN}\${GUIDE}"
    RMDir "$Copy\${BIN}"
    !insertmacro EachRuntime ${UN}DeleteRuntime
    Delete "$Copy\${UNINSTALLER}"
    RMDir $Copy
  FunctionEnd
!macroend
!insertmacro SharedFunctions ""
!insertmacro SharedFunctions "un."

Function .onInit
  ${IfNot} ${AtLeastWin10}
    !insertmacro Stop ${FAILED} "gpuenv needs Windows 10 or later."
  ${EndIf}
  Call BeTheOnlyOne
  ; NSIS skips a /D that it can't use, and would install elsewhere.
  System::Call 'kernel32::GetCommandLine() t .r0'
  ClearErrors
  ${WordFind} $0 "/D=" "E+1}" $1
  ${IfNot} ${Errors}
    StrCpy $2 $INSTDIR
    StrCpy $INSTDIR $1
    ${If} $INSTDIR != $2
      !insertmacro Stop ${FAILED} "Can't install in $1. Give /D last, with a folder's full path and no quotes."
    ${EndIf}
  ${EndIf}
FunctionEnd

Function .onInstFailed
  ${If} $Unused != ""
    SetOutPath $TEMP
    StrCpy $Copy $INSTDIR
    StrCpy $Runtime $Unused
    Call DeleteRuntime
    RMDir "$INSTDIR\${BIN}"
    RMDir $INSTDIR
  ${EndIf}
FunctionEnd

Function WaitForBothCopies
  StrCpy $Copy $Old
  !insertmacro EachRuntime WaitUntilClosed
  StrCpy $Copy $INSTDIR
  !insertmacro EachRuntime WaitUntilClosed
FunctionEnd

Section
  ReadRegStr $Old HKCU "${KEY}" InstallLocation
  ${If} $Old == ""
    StrCpy $Old $INSTDIR
  ${EndIf}
  Call WaitForBothCopies

  StrCpy $0 1
  ${Do}
    ${IfNot} ${FileExists} "$INSTDIR\${RUNTIME}$0"
    ${AndIfNot} ${FileExists} "$Old\${RUNTIME}$0"
      ${Break}
    ${EndIf}
    IntOp $0 $0 + 1
  ${Loop}
  ClearErrors
  CreateDirectory "$INSTDIR\${RUNTIME}$0"
  ${If} ${Errors}
    !insertmacro Stop ${FAILED} "Can't write in $INSTDIR. Choose a folder of your own."
  ${EndIf}
  StrCpy $New "${RUNTIME}$0"
  StrCpy $Unused $New
  SetOutPath "$INSTDIR\$New"
  File "${LIST}" ; first, so that the next run can clean up after one that was killed
  File /r "runtime/*"
  SetOutPath $PROFILE ; also where the shortcut starts

  Call WaitForBothCopies
  !insertmacro Account $New 'install "$INSTDIR\${BIN}" "$Old\${BIN}"'
  ${If} $0 != 0
    !insertmacro Stop ${FAILED} "gpuenv wasn't installed, and any earlier copy is unchanged. If your PC blocks \
      unsigned programs, ask its administrator.$\n$\n$1"
  ${EndIf}

  StrCpy $Unused ""
  WriteUninstaller "$INSTDIR\${UNINSTALLER}"
  CreateDirectory $SMPROGRAMS
  CreateShortcut "${SHORTCUT}" "$INSTDIR\${BIN}\${GUIDE}" "" "" "" "" "" "Set up the GPU for KNIME, Jupyter or R"
  WriteRegStr HKCU "${KEY}" DisplayName "gpuenv"
  WriteRegStr HKCU "${KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${KEY}" InstallLocation $INSTDIR
  WriteRegStr HKCU "${KEY}" UninstallString '"$INSTDIR\${UNINSTALLER}"'
  WriteRegStr HKCU "${KEY}" QuietUninstallString '"$INSTDIR\${UNINSTALLER}" /S'
  WriteRegDWORD HKCU "${KEY}" EstimatedSize ${KILOBYTES}
  WriteRegDWORD HKCU "${KEY}" NoModify 1
  WriteRegDWORD HKCU "${KEY}" NoRepair 1

  StrCpy $Copy $INSTDIR
  !insertmacro EachRuntime DeleteRuntime
  ; One folder has many spellings. Only the one that was installed in has the new runtime.
  ${IfNot} ${FileExists} "$Old\$New"
    StrCpy $Copy $Old
    Call DeleteCopy
  ${EndIf}
SectionEnd

Function un.onInit
  Call un.BeTheOnlyOne
FunctionEnd

Function un.LeavePath
  ${If} $9 != 0
    !insertmacro Account $Runtime 'uninstall "$INSTDIR\${BIN}"'
    StrCpy $9 $0
  ${EndIf}
FunctionEnd

Section Uninstall
  StrCpy $Copy $INSTDIR
  !insertmacro EachRuntime un.WaitUntilClosed
  SetOutPath $TEMP
  StrCpy $9 "not run"
  !insertmacro EachRuntime un.LeavePath
  ${If} $9 != 0
    MessageBox MB_OK|MB_ICONEXCLAMATION "gpuenv's Python doesn't start, so your PATH still names $INSTDIR\${BIN}. \
      That does no harm." /SD IDOK
  ${EndIf}
  Call un.DeleteCopy
  Delete "${SHORTCUT}"
  DeleteRegKey HKCU "${KEY}"
SectionEnd
