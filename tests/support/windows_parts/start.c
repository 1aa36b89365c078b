/* Starts the command line in START_COMMAND, after turning each START_SET_<NAME> into <NAME>.
 * Wine replaces PATH, USERPROFILE and TEMP with its own, so a test can't set those from outside. */
#include <windows.h>

int main(void) {
    static wchar_t command[32768];
    GetEnvironmentVariableW(L"START_COMMAND", command, 32768);
    SetEnvironmentVariableW(L"START_COMMAND", NULL);
    for (wchar_t *entry = GetEnvironmentStringsW(), *next; *entry; entry = next) {
        next = entry + wcslen(entry) + 1;
        if (wcsncmp(entry, L"START_SET_", 10)) continue;
        wchar_t *value = wcschr(entry, L'=');
        *value++ = 0;
        SetEnvironmentVariableW(entry, NULL);
        SetEnvironmentVariableW(entry + 10, *value ? value : NULL);
    }
    /* Whatever is left running ends with this process. */
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE};
    HANDLE job = CreateJobObjectW(NULL, NULL);
    SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
    AssignProcessToJobObject(job, GetCurrentProcess());

    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;
    DWORD status = 125;
    if (CreateProcessW(NULL, command, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child)) {
        WaitForSingleObject(child.hProcess, INFINITE);
        GetExitCodeProcess(child.hProcess, &status);
    }
    return status > 255 ? 255 : status;
}
